// Softmax in CUDA, one warp a row.
#include <podium/entry.h>

__global__ void softmax_row(podium::Tensor<const float> x, podium::Tensor<float> y, int cols) {
  const int i = blockIdx.x, lane = threadIdx.x;
  float peak = -INFINITY, total = 0;
  for (int j = lane; j < cols; j += 32) peak = fmaxf(peak, x(i, j));
  for (int gap = 16; gap > 0; gap /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0U, peak, gap));
  for (int j = lane; j < cols; j += 32) total += expf(x(i, j) - peak);
  for (int gap = 16; gap > 0; gap /= 2) total += __shfl_xor_sync(~0U, total, gap);
  for (int j = lane; j < cols; j += 32) y(i, j) = expf(x(i, j) - peak) / total;
}

void softmax(const podium::Call& call) {
  softmax_row<<<call.param("rows"), 32, 0, call.stream()>>>(
      call.input<float>("x"), call.output<float>("y"), call.param("cols"));
}

PODIUM_ENTRY(softmax)
