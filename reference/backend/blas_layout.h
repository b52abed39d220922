// How a row-major BLAS call sees a Matrices view.
#pragma once

#include <reference/matrix.h>

#include <algorithm>
#include <stdexcept>

namespace ref::backend {

struct BlasLayout {
  bool transposed;
  int leading;
};

inline BlasLayout blas_layout(const Matrices& m) {
  // The stride of an axis of size 1 means nothing, but BLAS still wants it large enough.
  if (m.col_stride == 1 && (m.rows == 1 || m.row_stride >= m.cols)) {
    return {false, static_cast<int>(std::max<int64_t>({m.row_stride, m.cols, 1}))};
  }
  if (m.row_stride == 1 && (m.cols == 1 || m.col_stride >= m.rows)) {
    return {true, static_cast<int>(std::max<int64_t>({m.col_stride, m.rows, 1}))};
  }
  throw std::invalid_argument("gemm: a matrix must be row-major or column-major");
}

// c = alpha a b + beta c, for a c that is row-major and not empty. Each backend defines it.
void gemm_row_major(const Matrices& a, const Matrices& b, const Matrices& c, double alpha,
                    double beta);

}  // namespace ref::backend
