// ModernBERT from cuBLAS products in bf16 with glue kernels between them, replayed as one graph.
// The float32 residual stream lives in the output, and cuBLAS adds to it. Padding is computed like
// any other token, since cuBLAS needs its sizes on the host.
// podium: link cublas
// podium: flags --extended-lambda
#include <podium/entry.h>

#include <algorithm>
#include <kit/blas_attention.cuh>
#include <kit/blas_product.cuh>
#include <kit/graph.cuh>
#include <kit/layer_heads.cuh>
#include <kit/layer_norm.cuh>
#include <string>

namespace {

using bf16 = __nv_bfloat16;
using kit::Octet;

constexpr int kHeadDim = 64, kWindow = 64;

// [tokens, kHeadDim], as kit::split_heads reads it. Late angles need double precision.
kit::DeviceArray<float> rope_table(cudaStream_t stream, int tokens, double base) {
  constexpr int kHalf = kHeadDim / 2;
  kit::DeviceArray<float> table(tokens * kHeadDim);
  float* turns = table.data();
  kit::for_each(stream, tokens * kHeadDim, 1, [=] __device__(int at) {
    const int position = at / kHeadDim;
    const double angle = position / pow(base, static_cast<double>(at % kHalf) / kHalf);
    turns[at] = static_cast<float>(at % kHeadDim < kHalf ? cos(angle) : sin(angle));
  });
  return table;
}

void embed(cudaStream_t stream, const int32_t* ids, const bf16* table, int rows, int width,
           float* x) {
  kit::for_each(stream, rows * width, Octet::kSize, [=] __device__(int at) {
    Octet::load(table + ids[at / width] * width + at % width).store(x + at);
  });
}

// x: [rows, 2 width]; y: [rows, width].
void gated_gelu(cudaStream_t stream, const bf16* x, int rows, int width, bf16* y) {
  kit::for_each(stream, rows * width, Octet::kSize, [=] __device__(int at) {
    const bf16* from = x + at / width * width + at;
    const Octet a = Octet::load(from);
    Octet b = Octet::load(from + width);
    for (int i = 0; i < Octet::kSize; ++i) b[i] *= 0.5F * a[i] * (1 + erff(a[i] * 0.70710678F));
    b.store(y + at);
  });
}

void biased_relu(cudaStream_t stream, const float* bias, int rows, int width, bf16* x) {
  kit::for_each(stream, rows * width, Octet::kSize, [=] __device__(int at) {
    Octet y = Octet::load(x + at).plus(bias, at % width);
    for (float& value : y.values) value = fmaxf(value, 0);
    y.store(x + at);
  });
}

class ModernBert {
 public:
  explicit ModernBert(const podium::Call& call)
      : call_(call),
        layout_{call.param("B"), call.param("N"), call.param("D") / kHeadDim, kHeadDim},
        rows_(layout_.rows()),
        width_(layout_.width()),
        x_(call.output<float>("out").data),
        blas_(call.stream()),
        global_(attention_shape(-1)),
        local_(attention_shape(kWindow)),
        global_turns_(rope_table(call.stream(), layout_.tokens, 160000)),
        local_turns_(rope_table(call.stream(), layout_.tokens, 10000)),
        narrow_(layout_.size()),
        wide_(rows_ * std::max(4 * width_, 2 * call.param("F"))),
        staged_(rows_ * std::max(4 * width_, call.param("F"))),
        graph_([this](cudaStream_t stream) { enqueue(stream); }) {}

  void run(const podium::Call& call) const { graph_.launch(call.stream()); }

 private:
  kit::BlasAttentionShape attention_shape(int window) const {
    return {layout_.sequences * layout_.heads,
            layout_.tokens,
            layout_.tokens,
            kHeadDim,
            layout_.heads,
            false,
            window};
  }

  const float* floats(const std::string& name, int layer = 0) const {
    return &call_.input<float>(name)(layer);
  }

  kit::BlasOperand matrix(const std::string& name, int layer) const {
    const auto weight = call_.input<bf16>(name);
    return {&weight(layer), static_cast<int>(weight.shape[1]), static_cast<int>(weight.shape[2])};
  }

  // From the residual stream to narrow_.
  kit::LayerNorm norm(const std::string& name, int layer = 0) const {
    return {.x = x_,
            .rows = rows_,
            .width = width_,
            .weight = floats(name, layer),
            .normed = narrow_.data()};
  }

  // From narrow_ to narrow_.
  void attend(cudaStream_t stream, const kit::BlasAttention& attention, const kit::BlasOperand& qkv,
              const float* bias, const float* turns) const {
    bf16 *q = staged_.data(), *k = q + layout_.size(), *v = k + layout_.size(),
         *mixed = v + layout_.size();
    kit::linear(blas_, narrow_.data(), rows_, qkv, wide_.data());
    kit::split_heads(stream, layout_, wide_.data(), bias, turns, q);
    attention.enqueue(blas_, stream, q, k, v, call_.input<int32_t>("lengths").data, mixed);
    kit::merge_heads(stream, layout_, mixed, narrow_.data());
  }

  // Layer 0 finds its input in narrow_.
  void encoder_layer(cudaStream_t stream, int i) const {
    const bool global = i % 3 == 0;
    if (i > 0) kit::layer_norm(stream, norm("attn_norm", i - 1));
    attend(stream, global ? global_ : local_, matrix("qkv", i), nullptr,
           (global ? global_turns_ : local_turns_).data());
    kit::add_linear(blas_, narrow_.data(), rows_, matrix("attn_out", i), x_);

    kit::layer_norm(stream, norm("mlp_norm", i));
    kit::linear(blas_, narrow_.data(), rows_, matrix("mlp_in", i), wide_.data());
    gated_gelu(stream, wide_.data(), rows_, call_.param("F"), staged_.data());
    kit::add_linear(blas_, staged_.data(), rows_, matrix("mlp_out", i), x_);
  }

  // Each norm also adds to the residual stream the bias of the projection that ends its branch.
  void head_layer(cudaStream_t stream, int i) const {
    const auto open_branch = [&](const std::string& branch) {
      kit::LayerNorm job = norm(branch + "_norm", i);
      job.bias = floats(branch + "_norm_bias", i);
      job.residual = x_;
      job.residual_bias = floats(branch + "_out_bias", i);
      kit::layer_norm(stream, job);
    };
    open_branch("head_attn");
    attend(stream, global_, matrix("head_qkv", i), floats("head_qkv_bias", i), nullptr);
    kit::add_linear(blas_, narrow_.data(), rows_, matrix("head_attn_out", i), x_);

    open_branch("head_mlp");
    kit::linear(blas_, narrow_.data(), rows_, matrix("head_mlp_in", i), wide_.data());
    biased_relu(stream, floats("head_mlp_in_bias", i), rows_, 4 * width_, wide_.data());
    kit::add_linear(blas_, wide_.data(), rows_, matrix("head_mlp_out", i), x_);
  }

  void enqueue(cudaStream_t stream) const {
    const auto normalise_in_place = [&](const char* name, bf16* copy) {
      kit::LayerNorm job = norm(name);
      job.normed = copy;
      job.normed_f32 = x_;
      kit::layer_norm(stream, job);
    };
    blas_.use_stream(stream);
    embed(stream, call_.input<int32_t>("ids").data, call_.input<bf16>("embedding").data, rows_,
          width_, x_);
    normalise_in_place("embedding_norm", narrow_.data());
    for (int i = 0; i < call_.param("L"); ++i) encoder_layer(stream, i);
    normalise_in_place("final_norm", nullptr);
    for (int i = 0; i < call_.param("head_layers"); ++i) head_layer(stream, i);
  }

  podium::Call call_;
  kit::HeadLayout layout_;
  int rows_, width_;
  float* x_;
  kit::Blas blas_;
  kit::BlasAttention global_, local_;
  kit::DeviceArray<float> global_turns_, local_turns_;
  kit::DeviceArray<bf16> narrow_;  // [rows, D]
  kit::DeviceArray<bf16> wide_;    // What qkv and mlp_in produce.
  kit::DeviceArray<bf16> staged_;  // q, k, v and attention's result by head, or what mlp_out reads.
  kit::Graph graph_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(ModernBert)
