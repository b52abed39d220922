// QR from cuBLAS and cuSOLVER. Which of their routines is fastest depends on the shape, so set-up
// times each on noise of the case's shape, keeps the best, and prints the times.
// podium: link cublas cusolver
#include <podium/entry.h>

#include <cmath>
#include <cstdio>
#include <memory>

#include "blocked.cuh"
#include "streamed.cuh"
#include "transpose.cuh"

namespace qr {

// Values in [-1, 1), from a hash of the index.
__global__ void fill_with_noise(float* data, int64_t size) {
  const int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= size) return;
  uint64_t word = i + 1;
  for (int round = 0; round < 3; ++round) word = (word ^ (word >> 31)) * 0x9e3779b97f4a7c15ULL;
  data[i] = static_cast<float>(word >> 40) * 0x1p-23F - 1;
}

class Entry {
 public:
  explicit Entry(const podium::Call& call)
      : batch_{call.output<float>("H").data, call.output<float>("tau").data, call.param("batch"),
               call.param("n")} {
    call.set_output_strides("H", {batch_.stride(), 1, batch_.n});
    cudaStream_t stream = call.stream();
    if (batch_.count <= kMostStreamed) {
      consider("cuSOLVER on streams", std::make_unique<Streamed>(batch_), stream);
    }
    consider("panels of 4", std::make_unique<Blocked<4>>(batch_, stream), stream);
    consider("panels of 8", std::make_unique<Blocked<8>>(batch_, stream), stream);
    consider("panels of 16", std::make_unique<Blocked<16>>(batch_, stream), stream);
    if (batch_.n <= kWidestUnblocked) {
      consider("one panel", std::make_unique<Blocked<kWidestUnblocked>>(batch_, stream), stream);
    }
  }

  void run(const podium::Call& call) const {
    transpose(call.input<float>("A").data, batch_, call.stream());
    best_->launch(call.stream());
  }

 private:
  // Past these, a call for each matrix or an unblocked geqrfBatched is not worth timing.
  static constexpr int kMostStreamed = 128, kWidestUnblocked = kBlockWidth;

  void consider(const char* name, std::unique_ptr<Method> method, cudaStream_t stream) {
    time_ms(*method, stream);  // The first launch loads the kernels.
    const float ms = std::min(time_ms(*method, stream), time_ms(*method, stream));
    std::printf("%s: %.3f ms\n", name, ms);
    if (ms >= best_ms_) return;
    best_ms_ = ms;
    best_ = std::move(method);
  }

  float time_ms(const Method& method, cudaStream_t stream) const {
    const Event start = make_event(cudaEventDefault), stop = make_event(cudaEventDefault);
    const int64_t size = batch_.count * batch_.stride();
    const auto blocks = static_cast<unsigned>(kit::ceil_div<int64_t>(size, kGlueThreads));
    fill_with_noise<<<blocks, kGlueThreads, 0, stream>>>(batch_.h, size);
    kit::check(cudaEventRecord(start.get(), stream), "cudaEventRecord");
    method.launch(stream);
    kit::check(cudaEventRecord(stop.get(), stream), "cudaEventRecord");
    kit::check(cudaEventSynchronize(stop.get()), "timing a method");
    float ms = 0;
    kit::check(cudaEventElapsedTime(&ms, start.get(), stop.get()), "cudaEventElapsedTime");
    return ms;
  }

  Batch batch_;
  std::unique_ptr<Method> best_;
  float best_ms_ = INFINITY;
};

}  // namespace qr

PODIUM_ENTRY_WITH_SETUP(qr::Entry)
