// ModernBERT on the CPU in float32. Set-up transposes the matrices so that products vectorise, and
// each sequence runs at its own length, so padding costs nothing.
// podium: flags -march=native
#include <podium/entry.h>

#include <kit/panel_product.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace {

using podium::bf16;
using podium::Call;
using Floats = std::vector<float>;  // Activations are [tokens, width].

constexpr int64_t kHeadDim = 64, kHalfHead = kHeadDim / 2, kWindow = 64;

// Zeros for the encoder, which has no biases.
Floats bias_of(const Call& call, const std::string& name, int layer, int64_t size) {
  if (!name.starts_with("head_")) return Floats(size);
  const float* bias = &call.input<float>(name + "_bias")(layer);
  return {bias, bias + size};
}

class Linear {
 public:
  Linear(const Call& call, const std::string& name, int layer) {
    const auto weight = call.input<bf16>(name);
    outputs_ = weight.shape[1];
    inputs_ = weight.shape[2];
    bias_ = bias_of(call, name, layer, outputs_);
    for (int64_t first = 0; first < outputs_; first += kPanel) {
      for (int64_t c = 0; c < inputs_; ++c) {
        for (int64_t o = first; o < first + kPanel; ++o) panels_.push_back(weight(layer, o, c));
      }
    }
  }

  void add_to(Floats& y, const Floats& x) const {
    kit::add_panel_product<kPanel>(y.data(), x, panels_, bias_, inputs_, outputs_);
  }

  Floats operator()(const Floats& x) const {
    Floats y(x.size() / inputs_ * outputs_);
    add_to(y, x);
    return y;
  }

 private:
  static constexpr int64_t kPanel = 64;  // Divides every width.
  int64_t outputs_, inputs_;
  Floats panels_, bias_;  // [outputs / kPanel, inputs, kPanel] and [outputs]
};

class Norm {
 public:
  Norm(const Call& call, const std::string& name, int layer)
      : width_(call.param("D")),
        weight_(&call.input<float>(name)(layer)),
        bias_(bias_of(call, name, layer, width_)) {}

  Floats operator()(Floats x) const {
    for (float* row = x.data(); row < x.data() + x.size(); row += width_) {
      float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
      for (int64_t c = 0; c < width_; ++c) sum += row[c];
      const float mean = sum / static_cast<float>(width_);
#pragma omp simd reduction(+ : squares)
      for (int64_t c = 0; c < width_; ++c) squares += (row[c] - mean) * (row[c] - mean);
      const float scale = 1 / std::sqrt(squares / static_cast<float>(width_) + 1e-5F);
      for (int64_t c = 0; c < width_; ++c) row[c] = (row[c] - mean) * scale * weight_[c] + bias_[c];
    }
    return x;
  }

 private:
  int64_t width_;
  const float* weight_;
  Floats bias_;
};

class Rope {
 public:
  Rope(int64_t tokens, double base) {
    for (int64_t t = 0; t < tokens; ++t) {
      for (int c = 0; c < kHalfHead; ++c) {
        const double angle = static_cast<double>(t) / std::pow(base, c / double{kHalfHead});
        cos_.push_back(static_cast<float>(std::cos(angle)));
        sin_.push_back(static_cast<float>(std::sin(angle)));
      }
    }
  }

  void rotate(Floats& qkv, int64_t width) const {
    for (int64_t t = 0; t < std::ssize(qkv) / (3 * width); ++t) {
      const float *cos = &cos_[t * kHalfHead], *sin = &sin_[t * kHalfHead];
      for (int64_t first = 0; first < 2 * width; first += kHeadDim) {
        float* head = &qkv[t * 3 * width + first];
        for (int64_t c = 0; c < kHalfHead; ++c) {
          const float u = head[c], w = head[kHalfHead + c];
          head[c] = u * cos[c] - w * sin[c];
          head[kHalfHead + c] = w * cos[c] + u * sin[c];
        }
      }
    }
  }

 private:
  Floats cos_, sin_;  // [tokens, kHalfHead]
};

// One head of one query against `count` keys, whose rows are `pitch` apart.
void attend(const float* q, const float* k, const float* v, int64_t count, int64_t pitch,
            float* out) {
  Floats logits(count);
  for (int64_t j = 0; j < count; ++j) {
    float dot = 0;
#pragma omp simd reduction(+ : dot)
    for (int64_t c = 0; c < kHeadDim; ++c) dot += q[c] * k[j * pitch + c];
    logits[j] = dot / 8;
  }
  const float peak = *std::max_element(logits.begin(), logits.end());
  std::array<float, kHeadDim> sum{};
  float total = 0;
  for (int64_t j = 0; j < count; ++j) {
    const float weight = std::exp(logits[j] - peak);
    total += weight;
    for (int64_t c = 0; c < kHeadDim; ++c) sum[c] += weight * v[j * pitch + c];
  }
  for (int64_t c = 0; c < kHeadDim; ++c) out[c] = sum[c] / total;
}

Floats attention(const Floats& qkv, int64_t width, bool global) {
  const int64_t pitch = 3 * width, tokens = std::ssize(qkv) / pitch,
                window = global ? tokens : kWindow;
  Floats mixed(tokens * width);
  for (int64_t head = 0; head < width; head += kHeadDim) {
    for (int64_t t = 0; t < tokens; ++t) {
      const int64_t begin = std::max<int64_t>(0, t - window),
                    end = std::min(tokens, t + window + 1);
      const float* k = &qkv[begin * pitch + width + head];
      attend(&qkv[t * pitch + head], k, k + width, end - begin, pitch, &mixed[t * width + head]);
    }
  }
  return mixed;
}

Floats gated_gelu(const Floats& x, int64_t width) {
  Floats y(x.size() / 2);
  for (int64_t first = 0; first < std::ssize(y); first += width) {
    const float *a = &x[2 * first], *b = a + width;
    for (int64_t c = 0; c < width; ++c)
      y[first + c] = a[c] * (1 + std::erf(a[c] / std::sqrt(2.0F))) / 2 * b[c];
  }
  return y;
}

Floats relu(Floats x) {
  for (float& value : x) value = std::max(value, 0.0F);
  return x;
}

struct Layer {
  Linear qkv, attn_out, mlp_in, mlp_out;
  Norm mlp_norm;

  Layer(const Call& call, const std::string& prefix, int i)
      : qkv(call, prefix + "qkv", i),
        attn_out(call, prefix + "attn_out", i),
        mlp_in(call, prefix + "mlp_in", i),
        mlp_out(call, prefix + "mlp_out", i),
        mlp_norm(call, prefix + "mlp_norm", i) {}
};

class ModernBert {
 public:
  explicit ModernBert(const Call& call)
      : width_(call.param("D")),
        mlp_width_(call.param("F")),
        embedding_norm_(call, "embedding_norm", 0),
        final_norm_(call, "final_norm", 0),
        global_rope_(call.param("N"), 160000),
        local_rope_(call.param("N"), 10000) {
    for (int i = 0; i < call.param("L"); ++i) {
      encoder_.emplace_back(call, "", i);
      if (i > 0) attn_norms_.emplace_back(call, "attn_norm", i - 1);
    }
    for (int i = 0; i < call.param("head_layers"); ++i) {
      head_.emplace_back(call, "head_", i);
      head_attn_norms_.emplace_back(call, "head_attn_norm", i);
    }
  }

  void run(const Call& call) const {
    const auto ids = call.input<int32_t>("ids"), lengths = call.input<int32_t>("lengths");
    const auto embedding = call.input<bf16>("embedding");
    const auto out = call.output<float>("out");
    for (int b = 0; b < call.param("B"); ++b) {
      Floats x;
      for (int t = 0; t < lengths(b); ++t) {
        const bf16* row = &embedding(ids(b, t));
        x.insert(x.end(), row, row + width_);
      }
      x = apply_head(final_norm_(encode(embedding_norm_(x))));
      x.resize(out.shape[1] * width_);
      std::copy(x.begin(), x.end(), &out(b));
    }
  }

 private:
  Floats encode(Floats x) const {
    for (size_t i = 0; i < encoder_.size(); ++i) {
      const Layer& layer = encoder_[i];
      const bool global = i % 3 == 0;
      Floats qkv = layer.qkv(i == 0 ? x : attn_norms_[i - 1](x));
      (global ? global_rope_ : local_rope_).rotate(qkv, width_);
      layer.attn_out.add_to(x, attention(qkv, width_, global));
      layer.mlp_out.add_to(x, gated_gelu(layer.mlp_in(layer.mlp_norm(x)), mlp_width_));
    }
    return x;
  }

  Floats apply_head(Floats x) const {
    for (size_t i = 0; i < head_.size(); ++i) {
      const Layer& layer = head_[i];
      layer.attn_out.add_to(x, attention(layer.qkv(head_attn_norms_[i](x)), width_, true));
      layer.mlp_out.add_to(x, relu(layer.mlp_in(layer.mlp_norm(x))));
    }
    return x;
  }

  int64_t width_, mlp_width_;
  Norm embedding_norm_, final_norm_;
  Rope global_rope_, local_rope_;
  std::vector<Layer> encoder_, head_;
  std::vector<Norm> attn_norms_, head_attn_norms_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(ModernBert)
