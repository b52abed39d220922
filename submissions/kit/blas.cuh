// An owned cuBLAS handle, for entries that carry the line `// podium: link cublas`.
#pragma once

#include <cublas_v2.h>

#include <kit/runtime.cuh>

namespace kit {

inline void check(cublasStatus_t status, const char* what) {
  if (status != CUBLAS_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(what) + ": " + cublasGetStatusString(status));
  }
}

// Brings its own workspace, so that its calls can be captured in a graph.
class Blas {
 public:
  explicit Blas(cudaStream_t stream) : workspace_(kWorkspaceBytes) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "cublasCreate");
    handle_.reset(handle);
    use_stream(stream);
  }

  void use_stream(cudaStream_t stream) const {
    check(cublasSetStream(get(), stream), "cublasSetStream");  // This resets the workspace.
    check(cublasSetWorkspace(get(), workspace_.data(), kWorkspaceBytes), "cublasSetWorkspace");
  }

  cublasHandle_t get() const { return handle_.get(); }

 private:
  static constexpr size_t kWorkspaceBytes = size_t{32} << 20;  // cuBLAS's advice for Hopper.
  struct Destroy {
    void operator()(cublasHandle_t handle) const { cublasDestroy(handle); }
  };
  DeviceArray<char> workspace_;
  std::unique_ptr<cublasContext, Destroy> handle_;
};

}  // namespace kit
