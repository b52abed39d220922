// Parallel loops that are written once and run on either device. A body is a lambda that captures
// by value and is marked PODIUM_HD.
#pragma once

#include <podium/numeric.h>
#include <reference/array.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ref {

// The threads that share one row: a warp on the GPU, one thread on the CPU.
//   for (int64_t j = lanes.first(); j < width; j += lanes.step()) part += x[j];
//   const double total = lanes.sum(part);
struct Lanes {
#ifdef __CUDA_ARCH__
  __device__ int first() const { return static_cast<int>(threadIdx.x % 32); }
  __device__ int step() const { return 32; }
  __device__ double sum(double value) const {
    for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
    return value;
  }
  __device__ double max(double value) const {
    for (int gap = 16; gap > 0; gap /= 2) value = fmax(value, __shfl_xor_sync(~0U, value, gap));
    return value;
  }
#else
  PODIUM_HD int first() const { return 0; }
  PODIUM_HD int step() const { return 1; }
  PODIUM_HD double sum(double value) const { return value; }
  PODIUM_HD double max(double value) const { return value; }
#endif
};

#ifdef __CUDACC__
namespace detail {

constexpr int kBlockThreads = 256;

inline unsigned blocks_for(int64_t threads) {
  return static_cast<unsigned>(std::min<int64_t>(threads / kBlockThreads + 1, 1 << 16));
}

inline void check_launch() {
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

template <class Body>
__global__ void each_index(int64_t count, Body body) {
  const int64_t step = int64_t{gridDim.x} * kBlockThreads;
  for (int64_t i = int64_t{blockIdx.x} * kBlockThreads + threadIdx.x; i < count; i += step) body(i);
}

template <class Body>
__global__ void each_row(int64_t rows, Body body) {
  const int64_t step = int64_t{gridDim.x} * kBlockThreads / 32;
  const int64_t first = (int64_t{blockIdx.x} * kBlockThreads + threadIdx.x) / 32;
  for (int64_t row = first; row < rows; row += step) body(row, Lanes{});
}

}  // namespace detail
#endif

// Runs body(i) for every i in [0, count), in any order.
template <class Body>
void for_each(int64_t count, Body body) {
#ifdef __CUDACC__
  detail::each_index<<<detail::blocks_for(count), detail::kBlockThreads>>>(count, body);
  detail::check_launch();
#else
#pragma omp parallel for if (count >= 16384)
  for (int64_t i = 0; i < count; ++i) body(i);
#endif
}

// Runs body(row, lanes) for every row in [0, rows), in any order.
template <class Body>
void for_each_row(int64_t rows, Body body) {
#ifdef __CUDACC__
  detail::each_row<<<detail::blocks_for(rows * 32), detail::kBlockThreads>>>(rows, body);
  detail::check_launch();
#else
#pragma omp parallel for if (rows >= 256)
  for (int64_t row = 0; row < rows; ++row) body(row, Lanes{});
#endif
}

// `count` values as doubles.
template <class T>
Array<double> widen(const T* values, int64_t count) {
  Array<double> wide(count);
  double* to = wide.data();
  for_each(count, [=] PODIUM_HD(int64_t i) { to[i] = static_cast<double>(values[i]); });
  return wide;
}

// Rounds doubles to a floating-point tensor type, by way of float.
template <class T>
void narrow(T* to, const Array<double>& wide) {
  const double* from = wide.data();
  for_each(wide.size(), [=] PODIUM_HD(int64_t i) { to[i] = T(static_cast<float>(from[i])); });
}

// Rounds doubles in place to the values that T can hold.
template <class T>
void round_to(const Array<double>& wide) {
  double* data = wide.data();
  for_each(wide.size(), [=] PODIUM_HD(int64_t i) {
    data[i] = static_cast<float>(T(static_cast<float>(data[i])));
  });
}

}  // namespace ref
