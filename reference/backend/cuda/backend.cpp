// The GPU backend: stream-ordered device memory and cuBLAS.
#include <reference/array.h>
#include <reference/backend/blas_layout.h>
#include <reference/backend/cuda/support.h>

#include <string>

namespace ref::backend {
namespace {

// Freed memory stays in the pool up to this size, so that repeated checks do not map it again.
constexpr uint64_t kRetainedBytes = uint64_t{8} << 30;

bool retain_freed_memory() {
  int device = 0;
  cudaMemPool_t pool = nullptr;
  uint64_t threshold = kRetainedBytes;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetDefaultMemPool(&pool, device));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &threshold));
  return true;
}

cublasHandle_t create_blas() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle));
  return handle;
}

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
  }
}

cublasHandle_t blas() {
  static cublasHandle_t handle = create_blas();
  return handle;
}

void* allocate(size_t bytes) {
  [[maybe_unused]] static const bool retained = retain_freed_memory();
  void* data = nullptr;
  const cudaError_t status = cudaMallocAsync(&data, std::max<size_t>(bytes, 1), nullptr);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw std::runtime_error("out of GPU memory: the reference needs " +
                             std::to_string((bytes >> 20) + 1) + " MiB more");
  }
  check(status);
  return data;
}

void release(void* data) noexcept { cudaFreeAsync(data, nullptr); }

void zero(void* data, size_t bytes) { check(cudaMemsetAsync(data, 0, bytes, nullptr)); }

void copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
  check(cudaStreamSynchronize(nullptr));
}

void gemm_row_major(const Matrices& a, const Matrices& b, const Matrices& c, double alpha,
                    double beta) {
  // cuBLAS is column-major, so it computes the transpose: b^T a^T.
  const BlasLayout left = blas_layout(a), right = blas_layout(b), out = blas_layout(c);
  check(cublasDgemmStridedBatched(blas(), right.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                  left.transposed ? CUBLAS_OP_T : CUBLAS_OP_N,
                                  static_cast<int>(c.cols), static_cast<int>(c.rows),
                                  static_cast<int>(a.cols), &alpha, b.data, right.leading,
                                  b.batch_stride, a.data, left.leading, a.batch_stride, &beta,
                                  c.data, out.leading, c.batch_stride, static_cast<int>(c.count)));
}

}  // namespace ref::backend
