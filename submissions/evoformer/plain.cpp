// An Evoformer block on the CPU in float32. Set-up transposes the matrices so that products
// vectorise, and the outer product exists for one row of the pair at a time.
// podium: flags -march=native
#include <podium/entry.h>

#include <kit/panel_product.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

namespace {

using podium::Call;
using Floats = std::vector<float>;  // Rows of channels, one after another.

constexpr int64_t kFactorWidth = 32;

class Linear {
 public:
  Linear(const Call& call, const std::string& name, bool biased = true) {
    const auto weight = call.input<float>(name);
    outputs_ = weight.shape[0];
    inputs_ = weight.shape[1];
    bias_.resize(outputs_);
    if (biased) std::copy_n(call.input<float>(name + "_bias").data, outputs_, bias_.begin());
    for (int64_t first = 0; first < outputs_; first += kPanel) {
      for (int64_t c = 0; c < inputs_; ++c) {
        for (int64_t o = first; o < first + kPanel; ++o) panels_.push_back(weight(o, c));
      }
    }
  }

  void add_to(float* y, const Floats& x) const {
    kit::add_panel_product<kPanel>(y, x, panels_, bias_, inputs_, outputs_);
  }

  Floats operator()(const Floats& x) const {
    Floats y(x.size() / inputs_ * outputs_);
    add_to(y.data(), x);
    return y;
  }

 private:
  static constexpr int64_t kPanel = 32;  // Divides every width.
  int64_t outputs_, inputs_;
  Floats panels_, bias_;  // [outputs / kPanel, inputs, kPanel] and [outputs]
};

Floats norm(const Call& call, const std::string& name, Floats x) {
  const float *weight = call.input<float>(name).data,
              *bias = call.input<float>(name + "_bias").data;
  const int64_t width = call.input<float>(name).size();
  for (float* row = x.data(); row < x.data() + x.size(); row += width) {
    float sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t c = 0; c < width; ++c) sum += row[c];
    const float mean = sum / static_cast<float>(width);
#pragma omp simd reduction(+ : squares)
    for (int64_t c = 0; c < width; ++c) squares += (row[c] - mean) * (row[c] - mean);
    const float scale = 1 / std::sqrt(squares / static_cast<float>(width) + 1e-5F);
    for (int64_t c = 0; c < width; ++c) row[c] = (row[c] - mean) * scale * weight[c] + bias[c];
  }
  return x;
}

Floats gated(Floats values, const Floats& gates) {
  for (size_t i = 0; i < values.size(); ++i) values[i] /= 1 + std::exp(-gates[i]);
  return values;
}

class Evoformer {
 public:
  explicit Evoformer(const Call& call)
      : depth_(call.param("S")),
        n_(call.param("N")),
        msa_width_(call.param("Cm")),
        pair_width_(call.param("Cz")),
        head_dim_(msa_width_ / call.param("heads")),
        hidden_(call.param("hidden")),
        q_(call, "q", false),
        k_(call, "k", false),
        v_(call, "v", false),
        msa_out_(call, "msa_out"),
        a_(call, "a"),
        b_(call, "b"),
        opm_out_(call, "opm_out"),
        pa_(call, "pa"),
        ga_(call, "ga"),
        pb_(call, "pb"),
        gb_(call, "gb"),
        tri_out_(call, "tri_out"),
        gate_out_(call, "gate_out") {}

  void run(const Call& call) const {
    const auto old_msa = call.input<float>("msa"), old_pair = call.input<float>("pair");
    for (int item = 0; item < call.param("B"); ++item) {
      Floats msa(&old_msa(item), &old_msa(item + 1)), pair(&old_pair(item), &old_pair(item + 1));
      msa_out_.add_to(msa.data(), attention(norm(call, "msa_norm", msa)));
      std::copy(msa.begin(), msa.end(), &call.output<float>("msa_new")(item));
      add_outer_product(pair, norm(call, "opm_norm", msa));
      const Floats product = triangle_product(norm(call, "tri_norm", pair));
      const Floats update = gated(tri_out_(norm(call, "tri_norm_out", product)), gate_out_(pair));
      float* out = &call.output<float>("pair_new")(item);
      for (size_t i = 0; i < pair.size(); ++i) out[i] = pair[i] + update[i];
    }
  }

 private:
  Floats attention(const Floats& x) const {
    const Floats q = q_(x), k = k_(x), v = v_(x);
    const float scale = 1 / std::sqrt(static_cast<float>(head_dim_));
    const int64_t sequence = n_ * msa_width_;
    Floats mixed(x.size()), logits(n_);
    for (int64_t at = 0; at < std::ssize(x); at += head_dim_) {  // One head of one query.
      const int64_t first_key = at / sequence * sequence + at % msa_width_;
      for (int64_t j = 0; j < n_; ++j) {
        float dot = 0;
#pragma omp simd reduction(+ : dot)
        for (int64_t c = 0; c < head_dim_; ++c)
          dot += q[at + c] * k[first_key + j * msa_width_ + c];
        logits[j] = dot * scale;
      }
      const float peak = *std::max_element(logits.begin(), logits.end());
      float total = 0;
      for (int64_t j = 0; j < n_; ++j) {
        const float weight = std::exp(logits[j] - peak);
        total += weight;
        for (int64_t c = 0; c < head_dim_; ++c)
          mixed[at + c] += weight * v[first_key + j * msa_width_ + c];
      }
      for (int64_t c = 0; c < head_dim_; ++c) mixed[at + c] /= total;
    }
    return mixed;
  }

  void add_outer_product(Floats& pair, const Floats& x) const {
    const Floats a = a_(x), b = b_(x);
    const float share = 1 / static_cast<float>(depth_);
    Floats outer(n_ * kFactorWidth * kFactorWidth);  // [j, p, r]
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t j = 0; j < n_; ++j) {
        for (int64_t p = 0; p < kFactorWidth; ++p) {
          std::array<float, kFactorWidth> sum{};
          for (int64_t s = 0; s < depth_; ++s) {
            const float left = a[(s * n_ + i) * kFactorWidth + p] * share;
#pragma omp simd
            for (int64_t r = 0; r < kFactorWidth; ++r)
              sum[r] += left * b[(s * n_ + j) * kFactorWidth + r];
          }
          std::copy(sum.begin(), sum.end(), &outer[(j * kFactorWidth + p) * kFactorWidth]);
        }
      }
      opm_out_.add_to(&pair[i * n_ * pair_width_], outer);
    }
  }

  Floats triangle_product(const Floats& x) const {
    const Floats left = gated(pa_(x), ga_(x)), right = gated(pb_(x), gb_(x));
    Floats product(left.size());
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t j = 0; j < n_; ++j) {
        float* sum = &product[(i * n_ + j) * hidden_];
        for (int64_t k = 0; k < n_; ++k) {
          const float *l = &left[(i * n_ + k) * hidden_], *r = &right[(j * n_ + k) * hidden_];
#pragma omp simd
          for (int64_t c = 0; c < hidden_; ++c) sum[c] += l[c] * r[c];
        }
      }
    }
    return product;
  }

  int64_t depth_, n_, msa_width_, pair_width_, head_dim_, hidden_;
  Linear q_, k_, v_, msa_out_, a_, b_, opm_out_, pa_, ga_, pb_, gb_, tri_out_, gate_out_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(Evoformer)
