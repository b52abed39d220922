// Householder QR in CUDA, one warp a column. `podium show qr` has the statement.
#include <podium/entry.h>

using Output = podium::Tensor<float>;

template <class T>
__device__ T warp_sum(T value) {
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  return value;
}

__global__ void copy_column(podium::Tensor<const float> a, Output h, int n) {
  const int b = blockIdx.x, j = blockIdx.y;
  for (int i = threadIdx.x; i < n; i += 32) h(b, i, j) = a(b, i, j);
}

__global__ void make_reflector(Output h, Output tau, int n, int j) {
  const int b = blockIdx.x, lane = threadIdx.x;
  const double alpha = h(b, j, j);
  double below = 0;
  for (int i = j + 1 + lane; i < n; i += 32) below += static_cast<double>(h(b, i, j)) * h(b, i, j);
  below = warp_sum(below);
  __syncwarp();  // Every lane has read the diagonal.
  if (lane == 0) tau(b, j) = 0;
  if (below == 0) return;

  const double beta = -copysign(sqrt(alpha * alpha + below), alpha);
  for (int i = j + 1 + lane; i < n; i += 32) h(b, i, j) /= alpha - beta;
  if (lane == 0) {
    tau(b, j) = (beta - alpha) / beta;
    h(b, j, j) = beta;
  }
}

__global__ void apply_reflector(Output h, Output tau, int n, int j) {
  const int b = blockIdx.x, k = j + 1 + blockIdx.y, lane = threadIdx.x;
  float dot = 0;
  for (int i = j + lane; i < n; i += 32) dot += (i == j ? 1 : h(b, i, j)) * h(b, i, k);
  const float weight = tau(b, j) * warp_sum(dot);
  for (int i = j + lane; i < n; i += 32) h(b, i, k) -= weight * (i == j ? 1 : h(b, i, j));
}

void qr(const podium::Call& call) {
  const int batch = call.param("batch"), n = call.param("n");
  call.set_output_strides("H", {int64_t{n} * n, 1, n});  // Column-major, for the warps' sake.
  const Output h = call.output<float>("H"), tau = call.output<float>("tau");

  copy_column<<<dim3(batch, n), 32, 0, call.stream()>>>(call.input<float>("A"), h, n);
  for (int j = 0; j < n; ++j) {
    make_reflector<<<batch, 32, 0, call.stream()>>>(h, tau, n, j);
    if (j + 1 < n) apply_reflector<<<dim3(batch, n - j - 1), 32, 0, call.stream()>>>(h, tau, n, j);
  }
}

PODIUM_ENTRY(qr)
