// An Evoformer block from cuBLAS products in bf16 with glue kernels between them, replayed as one
// graph. cuBLAS adds to the float32 outputs. Layouts are chosen so that it does all the transposing
// of large arrays: the outer product is [i, p r, j], and the triangle's arrays are channel-major.
// podium: link cublas
// podium: flags --extended-lambda
#include <podium/entry.h>

#include <algorithm>
#include <initializer_list>
#include <kit/blas_attention.cuh>
#include <kit/blas_product.cuh>
#include <kit/graph.cuh>
#include <kit/layer_heads.cuh>
#include <kit/layer_norm.cuh>
#include <string>

namespace {

using bf16 = __nv_bfloat16;
using kit::BlasOperand;
using kit::Octet;

constexpr int kFactorWidth = 32, kOuterWidth = kFactorWidth * kFactorWidth;

__device__ float gated(float value, float gate) { return __fdividef(value, 1 + __expf(-gate)); }

void round_to_bf16(cudaStream_t stream, const float* from, int count, bf16* to) {
  kit::for_each(stream, count, Octet::kSize,
                [=] __device__(int at) { Octet::load(from + at).store(to + at); });
}

// Matrices of one shape, rounded to bf16 and stacked, so that one product applies them all.
class Weights {
 public:
  Weights(const podium::Call& call, std::initializer_list<const char*> names) {
    const auto first = call.input<float>(*names.begin());
    const int size = static_cast<int>(first.size());
    storage_ = kit::DeviceArray<bf16>(size * names.size());
    matrix_ = {storage_.data(), static_cast<int>(first.shape[0] * names.size()),
               static_cast<int>(first.shape[1])};
    bf16* to = storage_.data();
    for (const char* name : names) {
      round_to_bf16(call.stream(), call.input<float>(name).data, size, to);
      to += size;
    }
  }

  const BlasOperand& matrix() const { return matrix_; }

 private:
  kit::DeviceArray<bf16> storage_;
  BlasOperand matrix_{};
};

// Adds the biases, and cuts `both`, [rows, 64], into a, [rows, 32], and b, [rows / n, 32, n].
void split_factors(cudaStream_t stream, const bf16* both, const float* a_bias, const float* b_bias,
                   int rows, int n, bf16* a, bf16* b) {
  kit::for_each(stream, rows * (kFactorWidth / Octet::kSize), 1, [=] __device__(int i) {
    const int row = i % rows, col = i / rows * Octet::kSize;
    const bf16* from = both + row * 2 * kFactorWidth + col;
    Octet::load(from).plus(a_bias, col).store(a + row * kFactorWidth + col);
    const Octet right = Octet::load(from + kFactorWidth).plus(b_bias, col);
    for (int r = 0; r < Octet::kSize; ++r)
      b[(row / n * kFactorWidth + col + r) * n + row % n] = __float2bfloat16(right[r]);
  });
}

void add_bias(cudaStream_t stream, const float* x, const float* bias, int rows, int width,
              float* y) {
  kit::for_each(stream, rows * width, Octet::kSize, [=] __device__(int at) {
    Octet::load(x + at).plus(bias, at % width).store(y + at);
  });
}

// values *= sigmoid(gates), after their biases. Both are [hidden, rows].
void gate_channels(cudaStream_t stream, bf16* values, const bf16* gates, const float* value_bias,
                   const float* gate_bias, int hidden, int rows) {
  kit::for_each(stream, hidden * rows, Octet::kSize, [=] __device__(int at) {
    Octet value = Octet::load(values + at);
    const Octet gate = Octet::load(gates + at);
    int channel = at / rows, row = at % rows;
    for (int i = 0; i < Octet::kSize; ++i) {
      value[i] = gated(value[i] + value_bias[channel], gate[i] + gate_bias[channel]);
      if (++row == rows) row = 0, ++channel;
    }
    value.store(values + at);
  });
}

// LayerNorm down each column of x, [kHidden, rows], which a thread holds in registers.
template <int kHidden>
void normalise_columns(cudaStream_t stream, const bf16* x, const float* weight, const float* bias,
                       int rows, bf16* y) {
  kit::for_each(stream, rows, 1, [=] __device__(int row) {
    float column[kHidden], sum = 0, squares = 0;
    const bf16* from = x + row;
#pragma unroll
    for (int c = 0; c < kHidden; ++c, from += rows) sum += column[c] = __bfloat162float(*from);
    const float mean = sum / kHidden;
#pragma unroll
    for (int c = 0; c < kHidden; ++c) squares += (column[c] - mean) * (column[c] - mean);
    const float scale = rsqrtf(squares / kHidden + 1e-5F);
    bf16* to = y + row;
#pragma unroll
    for (int c = 0; c < kHidden; ++c, to += rows)
      *to = __float2bfloat16((column[c] - mean) * scale * weight[c] + bias[c]);
  });
}

// pair += values * sigmoid(gates), after their biases. All are [rows, width].
void add_gated(cudaStream_t stream, const bf16* values, const bf16* gates, const float* value_bias,
               const float* gate_bias, int rows, int width, float* pair) {
  kit::for_each(stream, rows * width, Octet::kSize, [=] __device__(int at) {
    const Octet value = Octet::load(values + at).plus(value_bias, at % width);
    const Octet gate = Octet::load(gates + at).plus(gate_bias, at % width);
    Octet sum = Octet::load(pair + at);
    for (int i = 0; i < Octet::kSize; ++i) sum[i] += gated(value[i], gate[i]);
    sum.store(pair + at);
  });
}

kit::DeviceArray<int32_t> device_integer(cudaStream_t stream, int32_t value) {
  kit::DeviceArray<int32_t> array(1);
  int32_t* data = array.data();
  kit::for_each(stream, 1, 1, [=] __device__(int) { *data = value; });
  return array;
}

class Evoformer {
 public:
  explicit Evoformer(const podium::Call& call)
      : call_(call),
        batch_(call.param("B")),
        depth_(call.param("S")),
        n_(call.param("N")),
        pair_width_(call.param("Cz")),
        hidden_(call.param("hidden")),
        pair_rows_(batch_ * n_ * n_),
        layout_{batch_ * depth_, n_, call.param("heads"), call.param("Cm") / call.param("heads")},
        msa_(call.output<float>("msa_new").data),
        pair_(call.output<float>("pair_new").data),
        qkv_(call, {"q", "k", "v"}),
        msa_out_(call, {"msa_out"}),
        factors_(call, {"a", "b"}),
        opm_out_(call, {"opm_out"}),
        sides_(call, {"pa", "ga", "pb", "gb"}),
        tri_out_(call, {"tri_out"}),
        gate_out_(call, {"gate_out"}),
        blas_(call.stream()),
        attention_({all_heads(), n_, n_, layout_.dim, all_heads(), false, -1}),
        length_(device_integer(call.stream(), n_)),
        narrow_(std::max(layout_.size(), pair_rows_ * pair_width_)),
        wide_(std::max(3 * layout_.size(), pair_rows_ * kOuterWidth)),
        staged_(std::max(4 * layout_.size(), pair_rows_ * (pair_width_ + hidden_))),
        graph_([this](cudaStream_t stream) {
          blas_.use_stream(stream);
          row_attention(stream);
          outer_product_mean(stream);
          triangle_update(stream);
        }) {}

  void run(const podium::Call& call) const { graph_.launch(call.stream()); }

 private:
  int all_heads() const { return layout_.sequences * layout_.heads; }
  const float* floats(const std::string& name) const { return call_.input<float>(name).data; }

  // From x to narrow_.
  kit::LayerNorm norm(const std::string& name, const float* x, int rows) const {
    return {.x = x,
            .rows = rows,
            .width = static_cast<int>(call_.input<float>(name).size()),
            .weight = floats(name),
            .bias = floats(name + "_bias"),
            .normed = narrow_.data()};
  }

  void row_attention(cudaStream_t stream) const {
    kit::LayerNorm job = norm("msa_norm", floats("msa"), layout_.rows());
    job.residual = msa_;
    job.residual_bias = floats("msa_out_bias");
    kit::layer_norm(stream, job);

    bf16 *q = staged_.data(), *k = q + layout_.size(), *v = k + layout_.size(),
         *mixed = v + layout_.size();
    kit::linear(blas_, narrow_.data(), layout_.rows(), qkv_.matrix(), wide_.data());
    kit::split_heads(stream, layout_, wide_.data(), nullptr, nullptr, q);
    attention_.enqueue(blas_, stream, q, k, v, length_.data(), mixed);
    kit::merge_heads(stream, layout_, mixed, narrow_.data());
    kit::add_linear(blas_, narrow_.data(), layout_.rows(), msa_out_.matrix(), msa_);
  }

  void outer_product_mean(cudaStream_t stream) const {
    const int rows = layout_.rows(), side = n_ * kFactorWidth;
    bf16 *a = staged_.data(), *b = a + rows * kFactorWidth;
    kit::layer_norm(stream, norm("opm_norm", msa_, rows));
    kit::linear(blas_, narrow_.data(), rows, factors_.matrix(), wide_.data());
    split_factors(stream, wide_.data(), floats("a_bias"), floats("b_bias"), rows, n_, a, b);

    const BlasOperand left{a, depth_, side, depth_ * side}, right{b, depth_, side, depth_ * side};
    kit::multiply(blas_, left.transposed(), right, wide_.data(), batch_, 1.0F / depth_);
    add_bias(stream, floats("pair"), floats("opm_out_bias"), pair_rows_, pair_width_, pair_);
    const BlasOperand outer{wide_.data(), kOuterWidth, n_, kOuterWidth * n_};  // One for each i.
    kit::multiply(blas_, outer.transposed(), opm_out_.matrix().transposed(), pair_, batch_ * n_, 1,
                  1);
  }

  void triangle_update(cudaStream_t stream) const {
    const int side = hidden_ * pair_rows_, square = n_ * n_;
    bf16 *raw_pair = staged_.data(), *product = raw_pair + pair_rows_ * pair_width_;
    kit::LayerNorm job = norm("tri_norm", pair_, pair_rows_);
    job.copy = raw_pair;
    kit::layer_norm(stream, job);

    bf16 *left = wide_.data(), *right = left + 2 * side;  // Each is followed by its gates.
    kit::multiply(blas_, sides_.matrix(),
                  BlasOperand{narrow_.data(), pair_rows_, pair_width_}.transposed(), left);
    gate_channels(stream, left, left + side, floats("pa_bias"), floats("ga_bias"), hidden_,
                  pair_rows_);
    gate_channels(stream, right, right + side, floats("pb_bias"), floats("gb_bias"), hidden_,
                  pair_rows_);
    kit::multiply(blas_, {left, n_, n_, square}, BlasOperand{right, n_, n_, square}.transposed(),
                  product, hidden_ * batch_);

    bf16 *normed = wide_.data(), *gates = normed + side, *values = narrow_.data();
    const auto normalise = hidden_ == 32 ? normalise_columns<32> : normalise_columns<128>;
    normalise(stream, product, floats("tri_norm_out"), floats("tri_norm_out_bias"), pair_rows_,
              normed);
    kit::multiply(blas_, BlasOperand{normed, hidden_, pair_rows_}.transposed(),
                  tri_out_.matrix().transposed(), values);
    kit::linear(blas_, raw_pair, pair_rows_, gate_out_.matrix(), gates);
    add_gated(stream, values, gates, floats("tri_out_bias"), floats("gate_out_bias"), pair_rows_,
              pair_width_, pair_);
  }

  podium::Call call_;
  int batch_, depth_, n_, pair_width_, hidden_, pair_rows_;
  kit::HeadLayout layout_;
  float *msa_, *pair_;
  Weights qkv_, msa_out_, factors_, opm_out_, sides_, tri_out_, gate_out_;
  kit::Blas blas_;
  kit::BlasAttention attention_;
  kit::DeviceArray<int32_t> length_;               // N: no key is masked.
  kit::DeviceArray<bf16> narrow_, wide_, staged_;  // Scratch, which each step divides anew.
  kit::Graph graph_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(Evoformer)
