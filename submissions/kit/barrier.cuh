// mbarriers, and a cursor over a ring of stages that they guard.
#pragma once

#include <kit/warp.cuh>

#include <cstdint>

namespace kit {

// Lives in shared memory. A phase ends when all arrivals and all expected bytes are in.
struct alignas(8) Mbarrier {
  uint64_t state;
};

// A position in a ring: the stage, and the parity of the lap.
template <int kStages>
struct RingCursor {
  int stage = 0;
  int parity = 0;

  __device__ __forceinline__ void advance() {
    if (++stage == kStages) {
      stage = 0;
      parity ^= 1;
    }
  }
};

namespace ptx {

__device__ __forceinline__ void mbarrier_init(Mbarrier& barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
               "r"(arrivals)
               : "memory");
}

// Goes between mbarrier_init and the __syncthreads that publishes it.
__device__ __forceinline__ void fence_mbarrier_init() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Releases this thread's earlier accesses to the block's threads that wait for the phase.
__device__ __forceinline__ void mbarrier_arrive(Mbarrier& barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(&barrier))
               : "memory");
}

// Makes the phase wait for `bytes` more of asynchronous copies, without arriving.
__device__ __forceinline__ void mbarrier_expect(Mbarrier& barrier, int bytes) {
  asm volatile(
      "mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(shared_address(&barrier)),
      "r"(bytes)
      : "memory");
}

__device__ __forceinline__ void mbarrier_arrive_expect(Mbarrier& barrier, int bytes) {
  asm volatile(
      "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)),
      "r"(bytes)
      : "memory");
}

// Waits for the end of the phase with this parity, and acquires what its arrivals released. A new
// barrier passes parity 1 at once, which lets a producer through the first lap of an empty ring.
__device__ __forceinline__ void mbarrier_wait(Mbarrier& barrier, int parity) {
  asm volatile(
      "{ .reg .pred done;\n"
      "retry: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
      "@!done bra retry; }" ::"r"(shared_address(&barrier)),
      "r"(parity)
      : "memory");
}

}  // namespace ptx
}  // namespace kit
