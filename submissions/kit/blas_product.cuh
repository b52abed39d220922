// Row-major matrix products by cuBLAS: bf16 operands, float32 sums, and a bf16 or float32 result.
#pragma once

#include <cuda_bf16.h>

#include <cstdint>
#include <kit/blas.cuh>
#include <type_traits>

namespace kit {

// One or more row-major matrices. A batch stride of 0 shares one matrix among all products.
struct BlasOperand {
  const __nv_bfloat16* data;
  int rows, cols;
  int64_t batch_stride = 0;
  bool is_transposed = false;  // The product sees [cols, rows].

  BlasOperand transposed() const { return {data, rows, cols, batch_stride, !is_transposed}; }
};

// c = alpha a b + beta c, `count` times. The results are dense, one after another.
template <class Out>
void multiply(const Blas& blas, const BlasOperand& a, const BlasOperand& b, Out* c, int count = 1,
              float alpha = 1, float beta = 0) {
  static_assert(std::is_same_v<Out, float> || std::is_same_v<Out, __nv_bfloat16>,
                "the result must be float or __nv_bfloat16");
  constexpr cudaDataType kOut = std::is_same_v<Out, float> ? CUDA_R_32F : CUDA_R_16BF;
  const int rows = a.is_transposed ? a.cols : a.rows, depth = a.is_transposed ? a.rows : a.cols;
  const int cols = b.is_transposed ? b.rows : b.cols;
  const auto op = [](const BlasOperand& m) { return m.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N; };
  // By default, the parts of a split sum may be added up in bf16.
  check(cublasSetMathMode(blas.get(), CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
        "cublasSetMathMode");
  // cuBLAS is column-major, so it computes the transpose: b^T a^T.
  if (count == 1) {
    check(cublasGemmEx(blas.get(), op(b), op(a), cols, rows, depth, &alpha, b.data, CUDA_R_16BF,
                       b.cols, a.data, CUDA_R_16BF, a.cols, &beta, c, kOut, cols,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
    return;
  }
  check(cublasGemmStridedBatchedEx(blas.get(), op(b), op(a), cols, rows, depth, &alpha, b.data,
                                   CUDA_R_16BF, b.cols, b.batch_stride, a.data, CUDA_R_16BF, a.cols,
                                   a.batch_stride, &beta, c, kOut, cols, int64_t{rows} * cols,
                                   count, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");
}

// y = x weight^T. x: [rows, inputs]; weight: [outputs, inputs].
inline void linear(const Blas& blas, const __nv_bfloat16* x, int rows, const BlasOperand& weight,
                   __nv_bfloat16* y) {
  multiply(blas, {x, rows, weight.cols}, weight.transposed(), y);
}

// residual += x weight^T.
inline void add_linear(const Blas& blas, const __nv_bfloat16* x, int rows,
                       const BlasOperand& weight, float* residual) {
  multiply(blas, {x, rows, weight.cols}, weight.transposed(), residual, 1, 1, 1);
}

}  // namespace kit
