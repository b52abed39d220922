// Moves A into the column-major H that the libraries factor.
#pragma once

#include <kit/runtime.cuh>

#include "method.cuh"

namespace qr {

constexpr int kTile = 32, kTileWarps = 8;

// Grid: [count, tiles down, tiles across].
__global__ void transpose_tile(const float* a, Batch batch) {
  __shared__ float tile[kTile][kTile + 1];
  const int b = blockIdx.x, top = blockIdx.y * kTile, left = blockIdx.z * kTile, n = batch.n;
  const int lane = threadIdx.x % kTile, warp = threadIdx.x / kTile;
  for (int i = warp; i < kTile; i += kTileWarps) {
    if (top + i < n && left + lane < n) {
      tile[i][lane] = a[b * batch.stride() + int64_t{top + i} * n + left + lane];
    }
  }
  __syncthreads();
  for (int j = warp; j < kTile; j += kTileWarps) {
    if (top + lane < n && left + j < n) *batch.at(b, top + lane, left + j) = tile[lane][j];
  }
}

inline void transpose(const float* a, const Batch& batch, cudaStream_t stream) {
  const int tiles = kit::ceil_div(batch.n, kTile);
  transpose_tile<<<dim3(batch.count, tiles, tiles), kTile * kTileWarps, 0, stream>>>(a, batch);
  kit::check(cudaGetLastError(), "the transpose");
}

}  // namespace qr
