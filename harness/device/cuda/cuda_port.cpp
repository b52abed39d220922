// The worker's side of a GPU. The gate and done go on the legacy default stream, which is where
// entries launch, and which every blocking stream joins.
#include "device/cuda/driver.h"
#include "device/port.h"

namespace podium {
namespace {

using cuda::check;

std::shared_ptr<CUevent_st> create_event() {
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return {event, cudaEventDestroy};
}

class CudaPort final : public Port {
 public:
  CudaPort(int index, int arena_fd, size_t bytes)
      : arena_(cuda::import_arena(index, arena_fd, bytes)),
        start_(create_event()),
        stop_(create_event()) {}

  std::byte* arena() const override { return arena_.get(); }
  void drain() override { check(cudaDeviceSynchronize(), "CUDA error"); }

  float run_call(uint32_t number, bool measure, const std::function<void()>& work,
                 const std::function<void()>& armed) override {
    cuda::enqueue_wait(nullptr, arena() + kGateOffset, number);
    // This event also makes the GPU switch to our context when the call has no kernel.
    check(cudaEventRecord(start_.get()), "CUDA error");
    work();
    // Whatever stands between the work and done is time in which a side stream could hide. On an
    // H100 this event is 1.5 us of it, so timed calls go without.
    if (measure) check(cudaEventRecord(stop_.get()), "CUDA error");
    cuda::enqueue_write(nullptr, arena() + kDoneOffset, number);
    armed();
    drain();
    float milliseconds = 0;
    if (!measure) return 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "CUDA error");
    return milliseconds * 1000;
  }

 private:
  Buffer arena_;
  std::shared_ptr<CUevent_st> start_, stop_;
};

}  // namespace

std::unique_ptr<Port> open_cuda_port(int index, int arena_fd, size_t arena_bytes) {
  check(cudaSetDevice(index), "opening the GPU");
  return std::make_unique<CudaPort>(index, arena_fd, arena_bytes);
}

}  // namespace podium
