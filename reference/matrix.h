// Batches of fp64 matrices, multiplied by OpenBLAS on the CPU and by cuBLAS on the GPU.
#pragma once

#include <podium/numeric.h>

#include <cstdint>

namespace ref {

// A view of `count` matrices. One of row_stride and col_stride is 1.
struct Matrices {
  double* data;
  int64_t count, rows, cols;
  int64_t batch_stride, row_stride, col_stride;

  // Row-major matrices, one after another.
  static Matrices dense(double* data, int64_t count, int64_t rows, int64_t cols) {
    return {data, count, rows, cols, rows * cols, cols, 1};
  }

  PODIUM_HD double& operator()(int64_t matrix, int64_t row, int64_t col) const {
    return data[matrix * batch_stride + row * row_stride + col * col_stride];
  }

  Matrices transposed() const {
    return {data, count, cols, rows, batch_stride, col_stride, row_stride};
  }
  Matrices slice(int64_t first, int64_t size) const {
    return {data + first * batch_stride, size, rows, cols, batch_stride, row_stride, col_stride};
  }
  Matrices row_range(int64_t first, int64_t size) const {
    return {data + first * row_stride, count, size, cols, batch_stride, row_stride, col_stride};
  }
  Matrices col_range(int64_t first, int64_t size) const {
    return transposed().row_range(first, size).transposed();
  }
};

// c = alpha a b + beta c, matrix by matrix. With beta = 0, c is not read.
void gemm(const Matrices& a, const Matrices& b, const Matrices& c, double alpha = 1,
          double beta = 0);

}  // namespace ref
