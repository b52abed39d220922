// Moves A into the column-major H that the libraries factor. They may square values in fp32, so a
// matrix of extreme size is scaled by a power of two on the way in, and its R is scaled back.
#pragma once

#include <kit/runtime.cuh>

#include "method.cuh"

namespace qr {

constexpr int kTile = 32, kTileWarps = 8, kStagingThreads = kTile * kTileWarps;

// The power of two to divide by, given the bits of a matrix's largest magnitude.
__device__ inline int excess_exponent(unsigned peak) {
  constexpr int kHarmless = 8;
  const int exponent = static_cast<int>(peak >> 23) - 127;
  return abs(exponent) > kHarmless ? exponent : 0;
}

// Magnitudes are ordered as their bits are. Grid: [count, any].
__global__ void find_peaks(const float* a, int64_t size, unsigned* peaks) {
  const float* matrix = a + blockIdx.x * size;
  const int64_t step = int64_t{gridDim.y} * kStagingThreads;
  unsigned peak = 0;
  for (int64_t i = blockIdx.y * kStagingThreads + threadIdx.x; i < size; i += step) {
    peak = max(peak, __float_as_uint(fabsf(matrix[i])));
  }
  for (int gap = 16; gap > 0; gap /= 2) peak = max(peak, __shfl_xor_sync(~0U, peak, gap));
  if (threadIdx.x % 32 == 0) atomicMax(&peaks[blockIdx.x], peak);
}

// Grid: [count, tiles down, tiles across].
__global__ void transpose_and_scale(const float* a, const unsigned* peaks, Batch batch) {
  __shared__ float tile[kTile][kTile + 1];
  const int b = blockIdx.x, top = blockIdx.y * kTile, left = blockIdx.z * kTile, n = batch.n;
  const int lane = threadIdx.x % kTile, warp = threadIdx.x / kTile;
  for (int i = warp; i < kTile; i += kTileWarps) {
    if (top + i < n && left + lane < n) {
      tile[i][lane] = a[b * batch.stride() + int64_t{top + i} * n + left + lane];
    }
  }
  __syncthreads();
  const int excess = excess_exponent(peaks[b]);
  for (int j = warp; j < kTile; j += kTileWarps) {
    if (top + lane < n && left + j < n) {
      *batch.at(b, top + lane, left + j) = ldexpf(tile[lane][j], -excess);
    }
  }
}

// The reflectors do not depend on the scale. Grid: [count, tiles across].
__global__ void rescale_r(const unsigned* peaks, Batch batch) {
  const int b = blockIdx.x, left = blockIdx.y * kTile, excess = excess_exponent(peaks[b]);
  if (excess == 0) return;
  for (int j = left; j < min(left + kTile, batch.n); ++j) {
    float* column = batch.at(b, 0, j);
    for (int i = threadIdx.x; i <= j; i += kStagingThreads) column[i] = ldexpf(column[i], excess);
  }
}

class Staging {
 public:
  explicit Staging(const Batch& batch)
      : batch_(batch), tiles_(kit::ceil_div(batch.n, kTile)), peaks_(batch.count) {}

  void load(const float* a, cudaStream_t stream) const {
    kit::check(cudaMemsetAsync(peaks_.data(), 0, batch_.count * sizeof(unsigned), stream),
               "cudaMemsetAsync");
    const dim3 strips(batch_.count, 4 * tiles_), tiles(batch_.count, tiles_, tiles_);
    find_peaks<<<strips, kStagingThreads, 0, stream>>>(a, batch_.stride(), peaks_.data());
    transpose_and_scale<<<tiles, kStagingThreads, 0, stream>>>(a, peaks_.data(), batch_);
  }

  void restore(cudaStream_t stream) const {
    rescale_r<<<dim3(batch_.count, tiles_), kStagingThreads, 0, stream>>>(peaks_.data(), batch_);
  }

 private:
  Batch batch_;
  int tiles_;
  kit::DeviceArray<unsigned> peaks_;
};

}  // namespace qr
