// Attention on the CPU: each head is widened to float once, and each query walks its visible keys.
// podium: flags -march=native
#include <podium/entry.h>

#include <algorithm>
#include <cmath>
#include <vector>

namespace {

using podium::bf16;

float dot(const float* a, const float* b, int dim) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int d = 0; d < dim; ++d) sum += a[d] * b[d];
  return sum;
}

// One query against `count` keys. k, v: [count, dim].
void attend(const float* q, const float* k, const float* v, int count, int dim, bf16* out) {
  if (count <= 0) {
    std::fill_n(out, dim, bf16(0.0F));
    return;
  }
  std::vector<float> logits(count), sum(dim);
  const float scale = 1 / std::sqrt(static_cast<float>(dim));
  for (int64_t j = 0; j < count; ++j) logits[j] = dot(q, k + j * dim, dim) * scale;
  const float peak = *std::max_element(logits.begin(), logits.end());
  float total = 0;
  for (int64_t j = 0; j < count; ++j) {
    const float weight = std::exp(logits[j] - peak);
    total += weight;
    for (int d = 0; d < dim; ++d) sum[d] += weight * v[j * dim + d];
  }
  for (int d = 0; d < dim; ++d) out[d] = bf16(sum[d] / total);
}

std::vector<float> widen_head(const podium::Tensor<const bf16>& tensor, int b, int h) {
  return {&tensor(b, h), &tensor(b, h) + tensor.shape[2] * tensor.shape[3]};
}

void attention(const podium::Call& call) {
  const auto lengths = call.input<int32_t>("lengths");
  const auto out = call.output<bf16>("out");
  const int queries = call.param("N"), dim = call.param("D"), window = call.param("window");
  const bool causal = call.param<bool>("causal");

  for (int b = 0; b < call.param("B"); ++b) {
    for (int h = 0; h < call.param("H"); ++h) {
      const std::vector<float> q = widen_head(call.input<bf16>("q"), b, h);
      const std::vector<float> k = widen_head(call.input<bf16>("k"), b, h);
      const std::vector<float> v = widen_head(call.input<bf16>("v"), b, h);
      for (int64_t i = 0; i < queries; ++i) {
        const int64_t begin = window < 0 ? 0 : std::max<int64_t>(0, i - window);
        const int64_t reach = causal ? i + 1 : window < 0 ? lengths(b) : i + window + 1;
        const auto count = static_cast<int>(std::min<int64_t>(lengths(b), reach) - begin);
        attend(&q[i * dim], &k[begin * dim], &v[begin * dim], count, dim, &out(b, h, i));
      }
    }
  }
}

}  // namespace

PODIUM_ENTRY(attention)
