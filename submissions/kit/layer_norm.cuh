// LayerNorm of float32 rows, one warp a row. A row is read once and stays in registers, so the
// variance is taken about the mean, and the kernel can write the copies that its neighbours need.
#pragma once

#include <kit/layer_octet.cuh>

namespace kit {

// All arrays are [rows, width] or [width]. Outputs may be null, and a float32 one may be `x`.
struct LayerNorm {
  const float* x;
  int rows, width;  // The width is a multiple of 8, at most 1,024.
  const float* weight;
  const float* bias = nullptr;
  __nv_bfloat16* normed = nullptr;
  float* normed_f32 = nullptr;
  __nv_bfloat16* copy = nullptr;  // x itself.
  float* residual = nullptr;      // x + residual_bias, for a product to be added to.
  const float* residual_bias = nullptr;
};

namespace detail {

constexpr int kNormWarps = 4, kNormStride = 32 * Octet::kSize;

__device__ inline float warp_total(float value) {
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  return value;
}

// A lane holds kOctets of them, kNormStride apart.
template <int kOctets>
__global__ void __launch_bounds__(32 * kNormWarps) normalise_rows(LayerNorm norm) {
  const int row = blockIdx.x * kNormWarps + threadIdx.y, first = threadIdx.x * Octet::kSize;
  if (row >= norm.rows) return;
  const int64_t start = int64_t{row} * norm.width;
  Octet x[kOctets] = {};
  const auto for_own_octets = [&](auto body) {
#pragma unroll
    for (int s = 0; s < kOctets; ++s) {
      if (first + s * kNormStride < norm.width) body(x[s], first + s * kNormStride);
    }
  };

  float sum = 0, squares = 0;
  for_own_octets([&](Octet& own, int col) { own = Octet::load(norm.x + start + col); });
  for_own_octets([&](const Octet& own, int) {
    for (const float value : own.values) sum += value;
  });
  const float mean = warp_total(sum) / norm.width;
  for_own_octets([&](const Octet& own, int) {
    for (const float value : own.values) squares += (value - mean) * (value - mean);
  });
  const float scale = rsqrtf(warp_total(squares) / norm.width + 1e-5F);

  for_own_octets([&](const Octet& own, int col) {
    Octet y = Octet::load(norm.weight + col);
    for (int i = 0; i < Octet::kSize; ++i) y[i] *= (own[i] - mean) * scale;
    y = y.plus(norm.bias, col);
    if (norm.normed != nullptr) y.store(norm.normed + start + col);
    if (norm.normed_f32 != nullptr) y.store(norm.normed_f32 + start + col);
    if (norm.copy != nullptr) own.store(norm.copy + start + col);
    if (norm.residual != nullptr)
      own.plus(norm.residual_bias, col).store(norm.residual + start + col);
  });
}

}  // namespace detail

inline void layer_norm(cudaStream_t stream, const LayerNorm& norm) {
  if (norm.width % Octet::kSize != 0 || norm.width > 4 * detail::kNormStride) {
    throw std::invalid_argument("layer_norm: the width must be a multiple of 8, at most 1,024");
  }
  const auto kernel =
      norm.width <= detail::kNormStride ? detail::normalise_rows<1> : detail::normalise_rows<4>;
  kernel<<<ceil_div(norm.rows, detail::kNormWarps), dim3(32, detail::kNormWarps), 0, stream>>>(
      norm);
  check(cudaGetLastError(), "layer_norm launch");
}

}  // namespace kit
