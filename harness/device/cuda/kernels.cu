#include "device/cuda/kernels.h"

namespace podium::cuda {
namespace {

constexpr int kBlocks = 1056, kThreads = 256;  // One full wave on an H100.
constexpr uint64_t kLongestHoldNs = 1'000'000;

__device__ uint64_t global_timer_ns() {
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ size_t first_index() { return size_t{blockIdx.x} * kThreads + threadIdx.x; }
constexpr size_t kGridStep = size_t{kBlocks} * kThreads;

__global__ void stamp_kernel(uint64_t* at_ns) { *at_ns = global_timer_ns(); }

__global__ void hold_kernel(const volatile uint32_t* flag, uint32_t value) {
  const uint64_t start = global_timer_ns();
  while (*flag != value && global_timer_ns() - start < kLongestHoldNs) {
  }
}

__global__ void copy_kernel(std::byte* to, const std::byte* from, size_t bytes) {
  for (size_t i = first_index(); i < bytes / sizeof(uint4); i += kGridStep) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  }
  const size_t tail = bytes / sizeof(uint4) * sizeof(uint4) + first_index();
  if (tail < bytes) to[tail] = from[tail];
}

__global__ void read_kernel(uint4* zeros, size_t count) {
  unsigned seen = 0;
  for (size_t i = first_index(); i < count; i += kGridStep) {
    const uint4 words = zeros[i];
    seen |= words.x | words.y | words.z | words.w;
  }
  if (seen != 0) zeros->x = seen;  // Never true, but the compiler must keep the loads.
}

__global__ void difference_kernel(const std::byte* a, const std::byte* b, size_t begin, size_t end,
                                  uint64_t* first) {
  for (size_t i = begin / sizeof(uint4) + first_index(); i < end / sizeof(uint4); i += kGridStep) {
    const uint4 x = reinterpret_cast<const uint4*>(a)[i], y = reinterpret_cast<const uint4*>(b)[i];
    if (((x.x ^ y.x) | (x.y ^ y.y) | (x.z ^ y.z) | (x.w ^ y.w)) == 0) continue;
    for (size_t at = max(begin, i * sizeof(uint4)); at < (i + 1) * sizeof(uint4); ++at) {
      if (a[at] == b[at]) continue;
      atomicMin(reinterpret_cast<unsigned long long*>(first), at);
      return;
    }
  }
}

__global__ void gather_kernel(std::byte* to, const std::byte* from, Strided layout) {
  const size_t count = layout.count();
  for (size_t i = first_index(); i < count; i += kGridStep) {
    layout.gather_one(to, from, static_cast<int64_t>(i));
  }
}

}  // namespace

void stamp(cudaStream_t stream, uint64_t* at_ns) { stamp_kernel<<<1, 1, 0, stream>>>(at_ns); }

void hold(cudaStream_t stream, const uint32_t* flag, uint32_t value) {
  hold_kernel<<<1, 1, 0, stream>>>(flag, value);
}

void copy(cudaStream_t stream, std::byte* to, const std::byte* from, size_t bytes) {
  copy_kernel<<<kBlocks, kThreads, 0, stream>>>(to, from, bytes);
}

void read_through(cudaStream_t stream, std::byte* zeros, size_t bytes) {
  read_kernel<<<kBlocks, kThreads, 0, stream>>>(reinterpret_cast<uint4*>(zeros),
                                                bytes / sizeof(uint4));
}

void find_difference(cudaStream_t stream, const std::byte* a, const std::byte* b, size_t begin,
                     size_t end, uint64_t* first) {
  difference_kernel<<<kBlocks, kThreads, 0, stream>>>(a, b, begin, end, first);
}

void gather(cudaStream_t stream, std::byte* to, const std::byte* from, const Strided& layout) {
  gather_kernel<<<kBlocks, kThreads, 0, stream>>>(to, from, layout);
}

}  // namespace podium::cuda
