// Bulk tensor copies (TMA) between global and shared memory. One thread issues each.
// Maps come from <kit/tensor_map.cuh> and must be __grid_constant__ kernel parameters.
#pragma once

#include <cuda.h>
#include <kit/barrier.cuh>

#include <cstdint>

namespace kit {

// Where a box starts, in elements, innermost axis first. Loads read zeros outside the tensor, and
// still count the whole box's bytes; stores skip what is outside.
struct BoxOrigin {
  int x, y, z, w;
};

namespace ptx {

__device__ __forceinline__ void prefetch_tensor_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Counts the box's bytes on `barrier`; whoever waits for that phase sees the data.
__device__ __forceinline__ void tma_load(void* shared, const CUtensorMap& map, BoxOrigin at,
                                         Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(shared_address(shared)),
      "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "r"(shared_address(&barrier))
      : "memory");
}

// Goes between ordinary writes to shared memory and TMA or wgmma reading them: in each writer
// before a barrier, or in the thread that issues the read after it.
__device__ __forceinline__ void fence_shared_for_async() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

__device__ __forceinline__ void tma_store(const CUtensorMap& map, BoxOrigin at,
                                          const void* shared) {
  asm volatile(
      "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];" ::"l"(
          &map),
      "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "r"(shared_address(shared))
      : "memory");
}

// Closes a group of this thread's stores.
__device__ __forceinline__ void tma_store_commit() {
  asm volatile("cp.async.bulk.commit_group;" ::: "memory");
}

// Waits until all but the last kPending groups have read their shared memory.
template <int kPending>
__device__ __forceinline__ void tma_store_wait_read() {
  asm volatile("cp.async.bulk.wait_group.read %0;" ::"n"(kPending) : "memory");
}

}  // namespace ptx
}  // namespace kit
