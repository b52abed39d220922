// Warp- and warpgroup-level instructions: election, register budgets, 8x8 matrix moves, shuffles.
#pragma once

#include <cstdint>

namespace kit {

inline constexpr int kWarpThreads = 32;
inline constexpr int kWarpgroupWarps = 4;
inline constexpr int kWarpgroupThreads = kWarpgroupWarps * kWarpThreads;
inline constexpr unsigned kAllLanes = 0xffffffffU;

namespace sm90 {
inline constexpr int kMaxSharedBytes = 227 * 1024;
inline constexpr int kRegistersPerSm = 64 * 1024;
}  // namespace sm90

// Tells the compiler that every lane holds the same value, so that it and what follows from it can
// live in uniform registers, where wgmma and TMA want their descriptors.
__device__ __forceinline__ int warp_uniform(int value) { return __shfl_sync(kAllLanes, value, 0); }

__device__ __forceinline__ int lane_index() { return threadIdx.x % kWarpThreads; }
__device__ __forceinline__ int warp_index() { return warp_uniform(threadIdx.x / kWarpThreads); }

// A quad is the four neighbouring lanes that share a row of a tensor-core accumulator.
__device__ __forceinline__ float quad_first(float value) {
  return __shfl_sync(kAllLanes, value, 0, 4);
}

__device__ __forceinline__ float quad_max(float value) {
  value = fmaxf(value, __shfl_xor_sync(kAllLanes, value, 1));
  return fmaxf(value, __shfl_xor_sync(kAllLanes, value, 2));
}

__device__ __forceinline__ float quad_sum(float value) {
  value += __shfl_xor_sync(kAllLanes, value, 1);
  return value + __shfl_xor_sync(kAllLanes, value, 2);
}

// The block's dynamic shared memory. Every lane of a warp must call this together. The shuffle
// keeps the address in a register; otherwise ptxas rebuilds it in loops, from a slow special
// register.
template <class Layout>
__device__ __forceinline__ Layout& dynamic_shared() {
  extern __shared__ __align__(1024) unsigned char bytes[];
  const int address = warp_uniform(static_cast<int>(__cvta_generic_to_shared(bytes)));
  return *static_cast<Layout*>(__cvta_shared_to_generic(address));
}

namespace ptx {

__device__ __forceinline__ uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// True in one lane of a converged warp.
__device__ __forceinline__ bool elect_one() {
  uint32_t elected;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
               : "=r"(elected));
  return elected != 0;
}

// ptxas schedules the code before and after this apart. All it does itself is to signal profilers.
__device__ __forceinline__ void scheduling_barrier() { asm volatile("pmevent 0;" ::: "memory"); }

// A whole warpgroup returns registers to the block's pool, keeping kCount a thread.
template <int kCount>
__device__ __forceinline__ void shrink_registers() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kCount));
}

// A whole warpgroup waits until the pool can give it kCount registers a thread.
template <int kCount>
__device__ __forceinline__ void grow_registers() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kCount));
}

// Loads four 8x8 matrices of 16-bit values into fragment[0..3]. Lane i gives the shared address of
// row i % 8 of matrix i / 8.
__device__ __forceinline__ void load_matrices(uint32_t* fragment, uint32_t row_address) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(fragment[0]), "=r"(fragment[1]), "=r"(fragment[2]), "=r"(fragment[3])
               : "r"(row_address)
               : "memory");
}

// The inverse of load_matrices.
__device__ __forceinline__ void store_matrices(uint32_t row_address, const uint32_t* fragment) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address),
      "r"(fragment[0]), "r"(fragment[1]), "r"(fragment[2]), "r"(fragment[3])
      : "memory");
}

}  // namespace ptx
}  // namespace kit
