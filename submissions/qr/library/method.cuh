// What the library entry's ways of factoring have in common.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace qr {

// The outputs. Each matrix of h is column-major.
struct Batch {
  float* h;    // [count, n, n]
  float* tau;  // [count, n]
  int count, n;

  __host__ __device__ int64_t stride() const { return int64_t{n} * n; }
  __host__ __device__ float* at(int matrix, int row, int col) const {
    return h + matrix * stride() + int64_t{col} * n + row;
  }
  __host__ __device__ float* tau_at(int matrix, int col) const {
    return tau + int64_t{matrix} * n + col;
  }
};

// Factors, in place, the batch that it was made for.
class Method {
 public:
  virtual ~Method() = default;
  virtual void launch(cudaStream_t stream) const = 0;
};

}  // namespace qr
