// The judge's side of a GPU. Its context and the worker's take turns:
//
//   judge:   stamp | write inputs, flush L2 | stamp, open gate | wait for done | stamp, seal, stamp
//   worker:                                     wait for gate | one call | raise done
#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "device/cuda/driver.h"
#include "device/cuda/kernels.h"

namespace podium {
namespace {

using cuda::check;

// Reading this many times L2's size leaves none of the arena in it.
constexpr size_t kFlushOverL2 = 5;
constexpr double kPeerPollSeconds = 50e-6;
constexpr double kRescueSeconds = 10;

// Results that kernels write for the host.
struct Record {
  uint64_t start_ns, gate_ns, done_ns, sealed_ns;
  uint64_t first_difference;
};

void require_shareable(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw JudgeError("no NVIDIA driver for CUDA {} or later was found", CUDART_VERSION / 1000);
  }
  check(status, "no GPU can be used");
  if (index >= count) throw JudgeError("there is no GPU {}: this machine has {}", index, count);

  int mode = 0, mps = 0;
  check(cudaDeviceGetAttribute(&mode, cudaDevAttrComputeMode, index), "reading the compute mode");
  check(cudaDeviceGetAttribute(&mps, cudaDevAttrMpsEnabled, index), "asking about MPS");
  if (mps != 0) {
    throw JudgeError(
        "GPU {} is shared through MPS, but the clock needs two time-sliced contexts; "
        "stop it with `echo quit | nvidia-cuda-mps-control`",
        index);
  }
  if (mode != cudaComputeModeDefault) {
    throw JudgeError(
        "GPU {0} allows only one process, but the judge and the entry are two; "
        "change that with `nvidia-smi -i {0} -c DEFAULT`",
        index);
  }
}

std::shared_ptr<uint32_t> allocate_host_word() {
  void* word = nullptr;
  check(cudaHostAlloc(&word, sizeof(uint32_t), cudaHostAllocMapped), "allocating host memory");
  return {static_cast<uint32_t*>(word), cudaFreeHost};
}

// The seal must be enqueued before the GPU has switched back to us, so this never sleeps.
bool spin_until_armed(Peer& peer) {
  Peer::Wait state = Peer::Wait::kNotYet;
  while (state == Peer::Wait::kNotYet) state = peer.wait_for(Stage::kArmed, 0);
  return state == Peer::Wait::kReached;
}

double microseconds(uint64_t from_ns, uint64_t to_ns) {
  return static_cast<double>(to_ns - from_ns) / 1e3;
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index)
      : index_(index),
        facts_(cuda::read_facts(index)),
        stream_(cuda::create_stream()),
        rescue_stream_(cuda::create_stream()),
        enqueued_(allocate_host_word()),
        record_(allocate(sizeof(Record))),
        flush_bytes_(kFlushOverL2 * facts_.cache_bytes),
        flush_(allocate(flush_bytes_)) {
    fill(flush_.get(), 0, flush_bytes_);
    load_kernels();
  }

  const DeviceFacts& facts() const override { return facts_; }
  // On an H100, unjoined kernels hid up to 5.9 us and an unjoined copy up to 7.0.
  ClockFacts clock() const override { return {"cuda-gate-1", 1, 8}; }
  std::string address() const override { return fmt::format("cuda:{}", index_); }

  std::string identity() const override {
    char bus[32] = {};
    check(cudaDeviceGetPCIBusId(bus, sizeof bus, index_), "reading the GPU's address");
    return std::string("cuda-") + bus;
  }

  size_t free_bytes() const override {
    cudaMemPool_t pool = nullptr;  // Problems leave freed memory there.
    size_t free = 0, total = 0;
    check(cudaDeviceGetDefaultMemPool(&pool, index_), "finding the memory pool");
    check(cudaMemPoolTrimTo(pool, 0), "trimming the memory pool");
    check(cudaMemGetInfo(&free, &total), "reading the free memory");
    return free;
  }

  Buffer allocate(size_t bytes) override {
    void* data = nullptr;
    check(cudaMalloc(&data, bytes), fmt::format("allocating {}", byte_size(bytes)).c_str());
    return {static_cast<std::byte*>(data), cudaFree};
  }

  Arena create_arena(size_t bytes) override {
    Arena arena = cuda::export_arena(index_, bytes);
    fill(arena.memory.get(), 0, arena.bytes);  // It may hold an earlier job's answers.
    return arena;
  }

  void fill(std::byte* to, uint8_t value, size_t bytes) override {
    check(cudaMemsetAsync(to, value, bytes, stream()), "filling memory");
    finish();
  }

  void copy(void* to, const void* from, size_t bytes) override {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying memory");
    finish();
  }

  void gather(std::byte* to, const std::byte* from, const Strided& layout) override {
    cuda::gather(stream(), to, from, layout);
    finish();
  }

  void synchronize() override { check(cudaDeviceSynchronize(), "the GPU failed"); }

  std::optional<WindowResult> run_window(const Window& window, Peer& peer) override {
    const Peer::Wait armed = peer.wait_for(Stage::kArmed, window.arming_patience_s);
    if (armed == Peer::Wait::kGone) return {};
    bool frozen = armed == Peer::Wait::kReached;
    if (frozen) peer.freeze();
    enqueue_call(window);
    if (window.outputs_may_move && !frozen && !spin_until_armed(peer)) {
      rescue(window);
      return {};
    }
    enqueue_seal(window);

    const Stopwatch watch;
    while (busy()) {
      if (frozen && watch.seconds() > window.frozen_patience_s) {
        peer.thaw();  // Its call needs the host after all, or it has a GPU fault to report.
        frozen = false;
      }
      if (peer.wait_for(Stage::kFinished, kPeerPollSeconds) == Peer::Wait::kGone) {
        rescue(window);
        return {};
      }
    }
    const Record times = read_record();
    if (frozen) peer.thaw();
    if (peer.wait_for(Stage::kFinished, Peer::kUntilTimeLimit) == Peer::Wait::kGone) return {};

    WindowResult result{microseconds(times.gate_ns, times.done_ns),
                        microseconds(times.start_ns, times.gate_ns),
                        microseconds(times.done_ns, times.sealed_ns), !frozen, std::nullopt};
    if (times.first_difference != cuda::kNoDifference)
      result.first_changed = times.first_difference;
    return result;
  }

 private:
  cudaStream_t stream() const { return stream_.get(); }
  Record* record() const { return reinterpret_cast<Record*>(record_.get()); }

  void finish() const {
    check(cudaGetLastError(), "launching a kernel of the judge");
    check(cudaStreamSynchronize(stream()), "the GPU failed");
  }

  bool busy() const {
    const cudaError_t status = cudaStreamQuery(stream());
    if (status != cudaErrorNotReady) check(status, "the GPU failed");
    return status == cudaErrorNotReady;
  }

  void clear_record() const {
    check(cudaMemsetAsync(record(), 0xff, sizeof(Record), stream()), "clearing the record");
  }

  Record read_record() {
    Record result{};
    copy(&result, record(), sizeof result);
    return result;
  }

  // A kernel's first launch may wait for the GPU to be idle, which inside a window would be for
  // ever.
  void load_kernels() {
    cuda::hold(stream(), enqueued_.get(), *enqueued_);
    cuda::stamp(stream(), &record()->start_ns);
    cuda::copy(stream(), nullptr, nullptr, 0);
    cuda::read_through(stream(), nullptr, 0);
    cuda::find_difference(stream(), nullptr, nullptr, 0, 0, nullptr);
    cuda::enqueue_write(rescue_stream_.get(), flush_.get(), 0);
    finish();
  }

  void enqueue_call(const Window& window) {
    clear_record();
    cuda::hold(stream(), enqueued_.get(),
               *enqueued_ + 1);  // So that no stamp ever waits for the host.
    cuda::stamp(stream(), &record()->start_ns);
    cuda::copy(stream(), window.arena + window.fresh.begin, window.image + window.fresh.begin,
               window.fresh.size());
    cuda::read_through(stream(), flush_.get(), flush_bytes_);
    cuda::stamp(stream(), &record()->gate_ns);
    cuda::enqueue_write(stream(), window.arena + kGateOffset, window.number);
    cuda::enqueue_wait(stream(), window.arena + kDoneOffset, window.number);
    cuda::stamp(stream(), &record()->done_ns);
  }

  void enqueue_seal(const Window& window) {
    for (const Seal& seal : window.seals()) {
      cuda::copy(stream(), seal.to, window.arena + seal.from.begin, seal.from.size());
    }
    cuda::stamp(stream(), &record()->sealed_ns);
    for (const Range range : window.untouched) {
      cuda::find_difference(stream(), window.arena, window.image, range.begin, range.end,
                            &record()->first_difference);
    }
    ++std::atomic_ref(*enqueued_);
    check(cudaGetLastError(), "launching a kernel of the judge");
  }

  // Raises done for a dead worker, so that the judge's stream moves on.
  void rescue(const Window& window) {
    cuda::enqueue_write(rescue_stream_.get(), window.arena + kDoneOffset, window.number);
    for (const Stopwatch watch; busy(); usleep(100)) {
      if (watch.seconds() > kRescueSeconds) {
        throw JudgeError("the GPU did not come back after a worker was stopped");
      }
    }
  }

  int index_;
  DeviceFacts facts_;
  cuda::Stream stream_, rescue_stream_;
  std::shared_ptr<uint32_t> enqueued_;
  Buffer record_;
  size_t flush_bytes_;
  Buffer flush_;
};

}  // namespace

std::unique_ptr<Device> open_cuda(int index) {
  require_shareable(index);
  check(cudaSetDevice(index), "opening the GPU");
  return std::make_unique<CudaDevice>(index);
}

}  // namespace podium
