// What the files of the GPU backend share.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime.h>

namespace ref::backend {

void check(cudaError_t status);
void check(cublasStatus_t status);

// One handle on the default stream, made on first use.
cublasHandle_t blas();

}  // namespace ref::backend
