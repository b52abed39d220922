#include <reference/backend/blas_layout.h>

namespace ref {

void gemm(const Matrices& a, const Matrices& b, const Matrices& c, double alpha, double beta) {
  if (a.cols != b.rows || a.rows != c.rows || b.cols != c.cols || a.count != c.count ||
      b.count != c.count) {
    throw std::invalid_argument("gemm: the shapes do not fit");
  }
  if (c.count == 0 || c.rows == 0 || c.cols == 0) return;
  if (backend::blas_layout(c).transposed) {
    backend::gemm_row_major(b.transposed(), a.transposed(), c.transposed(), alpha, beta);
  } else {
    backend::gemm_row_major(a, b, c, alpha, beta);
  }
}

}  // namespace ref
