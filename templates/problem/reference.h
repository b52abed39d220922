// The answer, in fp64. Like all of a problem's code, it is compiled for the CPU and for the GPU.
#pragma once

#include <podium/problem.h>
#include <reference/loops.h>

// The softmax of the first `count` values of each row; the rest become 0.
inline ref::Array<double> softmax(const podium::Tensor<const float>& x, int64_t count) {
  const int64_t cols = x.shape[1];
  ref::Array<double> result = ref::Array<double>::zeros(x.size());
  double* y = result.data();
  ref::for_each_row(x.shape[0], [=] PODIUM_HD(int64_t i, ref::Lanes lanes) {
    double peak = -HUGE_VAL, total = 0;
    for (int64_t j = lanes.first(); j < count; j += lanes.step())
      peak = fmax(peak, double{x(i, j)});
    peak = lanes.max(peak);
    for (int64_t j = lanes.first(); j < count; j += lanes.step()) total += exp(x(i, j) - peak);
    total = lanes.sum(total);
    for (int64_t j = lanes.first(); j < count; j += lanes.step()) {
      y[i * cols + j] = exp(x(i, j) - peak) / total;
    }
  });
  return result;
}
