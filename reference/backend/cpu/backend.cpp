// The CPU backend: host memory and OpenBLAS.
#include <cblas.h>
#include <reference/array.h>
#include <reference/backend/blas_layout.h>

#include <cstdlib>
#include <cstring>
#include <string>

namespace ref::backend {

void* allocate(size_t bytes) {
  void* data = std::malloc(std::max<size_t>(bytes, 1));
  if (data == nullptr) {
    throw std::runtime_error("out of memory: the reference needs " +
                             std::to_string((bytes >> 20) + 1) + " MiB more");
  }
  return data;
}

void release(void* data) noexcept { std::free(data); }

void zero(void* data, size_t bytes) { std::memset(data, 0, bytes); }

void copy(void* to, const void* from, size_t bytes) {
  if (bytes > 0) std::memcpy(to, from, bytes);
}

void gemm_row_major(const Matrices& a, const Matrices& b, const Matrices& c, double alpha,
                    double beta) {
  const BlasLayout left = blas_layout(a), right = blas_layout(b), out = blas_layout(c);
#pragma omp parallel for if (c.count > 1)
  for (int64_t i = 0; i < c.count; ++i) {
    cblas_dgemm(CblasRowMajor, left.transposed ? CblasTrans : CblasNoTrans,
                right.transposed ? CblasTrans : CblasNoTrans, static_cast<int>(c.rows),
                static_cast<int>(c.cols), static_cast<int>(a.cols), alpha, &a(i, 0, 0),
                left.leading, &b(i, 0, 0), right.leading, beta, &c(i, 0, 0), out.leading);
  }
}

}  // namespace ref::backend
