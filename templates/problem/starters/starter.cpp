// Softmax on the CPU, one row at a time.
#include <podium/entry.h>

#include <algorithm>
#include <cmath>

void softmax(const podium::Call& call) {
  const auto x = call.input<float>("x");
  const auto y = call.output<float>("y");
  const int rows = call.param("rows"), cols = call.param("cols");
  for (int i = 0; i < rows; ++i) {
    const float peak = *std::max_element(&x(i), &x(i) + cols);
    float total = 0;
    for (int j = 0; j < cols; ++j) total += y(i, j) = std::exp(x(i, j) - peak);
    for (int j = 0; j < cols; ++j) y(i, j) /= total;
  }
}

PODIUM_ENTRY(softmax)
