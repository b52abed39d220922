// The dual GEMM on the CPU, one value at a time. `podium show nvfp4_dual_gemm` has the statement.
#include <podium/entry.h>

#include <cmath>
#include <string>
#include <vector>

// An operand's codes times their scales: [l, rows, k].
std::vector<float> decode(const podium::Call& call, const std::string& name) {
  const auto codes = call.input<podium::e2m1x2>(name);
  const auto scales = call.input<podium::e4m3>("sf" + name);
  std::vector<float> values(2 * codes.size());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = codes.data[i / 2][static_cast<int>(i % 2)] * scales.data[i / 16];
  }
  return values;
}

void dual_gemm(const podium::Call& call) {
  const std::vector<float> a = decode(call, "a"), b1 = decode(call, "b1"), b2 = decode(call, "b2");
  const auto c = call.output<podium::f16>("c");
  const int64_t m = call.param("m"), n = call.param("n"), k = call.param("k");

  for (int64_t i = 0; i < c.size(); ++i) {
    const int64_t a_row = i / n, b_row = a_row / m * n + i % n;
    float x = 0, y = 0;
    for (int64_t j = 0; j < k; ++j) {
      x += a[a_row * k + j] * b1[b_row * k + j];
      y += a[a_row * k + j] * b2[b_row * k + j];
    }
    c.data[i] = podium::f16(x / (1 + std::exp(-x)) * y);
  }
}

PODIUM_ENTRY(dual_gemm)
