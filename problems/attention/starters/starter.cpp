// Attention on the CPU, one query at a time. `podium show attention` has the statement.
#include <podium/entry.h>

#include <algorithm>
#include <cmath>
#include <vector>

using podium::bf16;

void attention(const podium::Call& call) {
  const auto q = call.input<bf16>("q"), k = call.input<bf16>("k"), v = call.input<bf16>("v");
  const auto lengths = call.input<int32_t>("lengths");
  const auto out = call.output<bf16>("out");
  const int heads = call.param("H"), queries = call.param("N"), dim = call.param("D");
  const int causal = call.param("causal"), window = call.param("window");

  for (int row = 0; row < call.param("B") * heads * queries; ++row) {
    const int b = row / queries / heads, h = row / queries % heads, i = row % queries;
    const int begin = window < 0 ? 0 : std::max(0, i - window);
    const int end = std::min(lengths(b), causal ? i + 1 : window < 0 ? lengths(b) : i + window + 1);

    std::vector<float> logits(std::max(end, 1), -INFINITY), sum(dim);
    for (int j = begin; j < end; ++j) {
      float dot = 0;
      for (int d = 0; d < dim; ++d) dot += q(b, h, i, d) * k(b, h, j, d);
      logits[j] = dot / std::sqrt(static_cast<float>(dim));
    }
    const float peak = *std::max_element(logits.begin(), logits.end());
    float total = 0;
    for (int j = begin; j < end; ++j) {
      const float weight = std::exp(logits[j] - peak);
      total += weight;
      for (int d = 0; d < dim; ++d) sum[d] += weight * v(b, h, j, d);
    }
    for (int d = 0; d < dim; ++d) out(b, h, i, d) = bf16(begin < end ? sum[d] / total : 0.0F);
  }
}

PODIUM_ENTRY(attention)
