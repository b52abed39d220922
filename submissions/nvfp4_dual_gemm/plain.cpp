// The dual GEMM on the CPU: A is decoded once, and each pair of B rows while it is in the cache.
// podium: flags -march=native
#include <podium/entry.h>

#include <cmath>
#include <string>
#include <vector>

namespace {

class Operand {
 public:
  Operand(const podium::Call& call, const std::string& name)
      : codes_(call.input<podium::e2m1x2>(name).data),
        scales_(call.input<podium::e4m3>("sf" + name).data) {}

  // Fills `values` from value `first` of [l, rows, k] on. Both are whole blocks of 16.
  void decode(int64_t first, std::vector<float>& values) const {
    static constexpr float kCodes[] = {0, 0.5,  1,  1.5,  2,  3,  4,  6,
                                       0, -0.5, -1, -1.5, -2, -3, -4, -6};
    for (size_t block = 0; block < values.size(); block += 16) {
      const float scale = scales_[(first + block) / 16];
      for (size_t i = block; i < block + 16; i += 2) {
        const uint8_t pair = codes_[(first + i) / 2].bits;
        values[i] = kCodes[pair % 16] * scale;
        values[i + 1] = kCodes[pair / 16] * scale;
      }
    }
  }

 private:
  const podium::e2m1x2* codes_;
  const podium::e4m3* scales_;
};

float gated_dots(const float* a, const float* b1, const float* b2, int64_t k) {
  float x = 0, y = 0;
#pragma omp simd reduction(+ : x, y)
  for (int64_t j = 0; j < k; ++j) {
    x += a[j] * b1[j];
    y += a[j] * b2[j];
  }
  return x / (1 + std::exp(-x)) * y;
}

void dual_gemm(const podium::Call& call) {
  const Operand a(call, "a"), b1(call, "b1"), b2(call, "b2");
  const auto c = call.output<podium::f16>("c");
  const int64_t m = call.param("m"), n = call.param("n"), k = call.param("k");
  std::vector<float> a_rows(m * k), b1_row(k), b2_row(k);

  for (int64_t matrix = 0; matrix < call.param("l"); ++matrix) {
    a.decode(matrix * m * k, a_rows);
    for (int64_t col = 0; col < n; ++col) {
      b1.decode((matrix * n + col) * k, b1_row);
      b2.decode((matrix * n + col) * k, b2_row);
      for (int64_t row = 0; row < m; ++row) {
        c(matrix, row, col) =
            podium::f16(gated_dots(&a_rows[row * k], b1_row.data(), b2_row.data(), k));
      }
    }
  }
}

}  // namespace

PODIUM_ENTRY(dual_gemm)
