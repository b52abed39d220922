// cuSOLVER's geqrf, one matrix a call. A call leaves most of the GPU idle, so several streams share
// the batch. cuSOLVER does not promise that it can be captured, so there is no graph.
#pragma once

#include <cusolverDn.h>

#include <algorithm>
#include <kit/runtime.cuh>
#include <vector>

#include "method.cuh"

namespace qr {

inline void check(cusolverStatus_t status, const char* what) {
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw std::runtime_error(std::string(what) + ": status " + std::to_string(status));
  }
}

struct Destroy {
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  void operator()(cusolverDnHandle_t handle) const { cusolverDnDestroy(handle); }
};

using Event = std::unique_ptr<CUevent_st, Destroy>;

inline Event make_event(unsigned flags) {
  cudaEvent_t event = nullptr;
  kit::check(cudaEventCreateWithFlags(&event, flags), "cudaEventCreate");
  return Event(event);
}

// A stream with its own handle and workspace.
class SolverStream {
 public:
  explicit SolverStream(const Batch& batch) : batch_(batch) {
    cudaStream_t stream = nullptr;
    kit::check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    stream_.reset(stream);
    cusolverDnHandle_t handle = nullptr;
    check(cusolverDnCreate(&handle), "cusolverDnCreate");
    handle_.reset(handle);
    check(cusolverDnSetStream(handle, stream), "cusolverDnSetStream");
    check(cusolverDnSgeqrf_bufferSize(handle, batch.n, batch.n, batch.h, batch.n, &work_size_),
          "cusolverDnSgeqrf_bufferSize");
    work_ = kit::DeviceArray<float>(std::max(work_size_, 1));
  }

  void start_after(const Event& event) const {
    kit::check(cudaStreamWaitEvent(stream_.get(), event.get()), "cudaStreamWaitEvent");
  }

  void factor(int matrix) const {
    check(cusolverDnSgeqrf(handle_.get(), batch_.n, batch_.n, batch_.at(matrix, 0, 0), batch_.n,
                           batch_.tau_at(matrix, 0), work_.data(), work_size_, info_.data()),
          "cusolverDnSgeqrf");
  }

  void join(cudaStream_t caller) const {
    kit::check(cudaEventRecord(done_.get(), stream_.get()), "cudaEventRecord");
    kit::check(cudaStreamWaitEvent(caller, done_.get()), "cudaStreamWaitEvent");
  }

 private:
  Batch batch_;
  std::unique_ptr<CUstream_st, Destroy> stream_;
  std::unique_ptr<cusolverDnContext, Destroy> handle_;
  Event done_ = make_event(cudaEventDisableTiming);
  int work_size_ = 0;
  kit::DeviceArray<float> work_;
  kit::DeviceArray<int> info_{1};  // Only repeats the status, so it is never read.
};

class Streamed final : public Method {
 public:
  explicit Streamed(const Batch& batch) : count_(batch.count) {
    for (int i = 0; i < std::min(count_, kStreams); ++i) streams_.emplace_back(batch);
  }

  void launch(cudaStream_t caller) const override {
    kit::check(cudaEventRecord(ready_.get(), caller), "cudaEventRecord");
    for (const SolverStream& stream : streams_) stream.start_after(ready_);
    for (int b = 0; b < count_; ++b) streams_[b % streams_.size()].factor(b);
    for (const SolverStream& stream : streams_) stream.join(caller);
  }

 private:
  static constexpr int kStreams = 8;  // The driver's default number of hardware queues.
  int count_;
  Event ready_ = make_event(cudaEventDisableTiming);
  std::vector<SolverStream> streams_;
};

}  // namespace qr
