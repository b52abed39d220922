// A matrix product for CPU entries, over weights that set-up has packed into panels.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace kit {

// y += x W^T + bias, with a row of y for each row of x. `panels` is W as
// [outputs / kPanel, inputs, kPanel], so that the innermost loop is contiguous.
template <int64_t kPanel>
void add_panel_product(float* y, const std::vector<float>& x, const std::vector<float>& panels,
                       const std::vector<float>& bias, int64_t inputs, int64_t outputs) {
  const int64_t rows = std::ssize(x) / inputs;
  for (int64_t first = 0; first < outputs; first += kPanel) {
    const float* panel = &panels[first * inputs];
    for (int64_t row = 0; row < rows; ++row) {
      std::array<float, kPanel> sum{};
      for (int64_t c = 0; c < inputs; ++c) {
        const float value = x[row * inputs + c];
#pragma omp simd
        for (int64_t o = 0; o < kPanel; ++o) sum[o] += value * panel[c * kPanel + o];
      }
      for (int64_t o = 0; o < kPanel; ++o) y[row * outputs + first + o] += sum[o] + bias[first + o];
    }
  }
}

}  // namespace kit
