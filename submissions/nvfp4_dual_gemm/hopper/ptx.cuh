// The instructions that this kernel needs beyond the kit's.
#pragma once

#include <cuda_fp16.h>

#include <kit/math.cuh>
#include <kit/tma.cuh>
#include <kit/wgmma.cuh>

namespace dual_gemm::ptx {

using namespace kit::ptx;

// An operand laid out [chunk][row], with 16 bytes of a row in a chunk. Fields count 16 bytes.
__device__ __forceinline__ kit::MatrixDescriptor unswizzled_operand(const void* shared,
                                                                    uint32_t chunk_bytes) {
  constexpr uint32_t kAddressMask = 0x3ffff, kRowGroupBytes = 8 * 16;
  return {(shared_address(shared) & kAddressMask) / 16 | (chunk_bytes / 16) << 16,
          kRowGroupBytes / 16};
}

// D[64, 128] += A[64, 16] B[16, 128] in fp16, with A in registers. <kit/wgmma.cuh> has the layouts.
// clang-format off
#define DUAL_D4(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define DUAL_D16(i) DUAL_D4(i), DUAL_D4(i + 4), DUAL_D4(i + 8), DUAL_D4(i + 12)
__device__ __forceinline__ void wgmma_f16(float (&d)[64], const uint32_t (&a)[4],
                                          kit::MatrixDescriptor b) {
  asm volatile(
      "{ .reg .b64 b; mov.b64 b, {%68, %69};\n"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "{%64, %65, %66, %67}, b, 1, 1, 1, 0; }"
      : DUAL_D16(0), DUAL_D16(16), DUAL_D16(32), DUAL_D16(48)
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.low), "r"(b.high));
}
#undef DUAL_D16
#undef DUAL_D4
// clang-format on

// Widens the two e4m3 values in the low 16 bits to a pair of fp16 values.
__device__ __forceinline__ uint32_t widen_e4m3(uint32_t bytes) {
  uint32_t pair;
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(static_cast<uint16_t>(bytes)));
  return pair;
}

// Rounds both to nearest. `low` is the one at the lower address.
__device__ __forceinline__ uint32_t pack_f16(float low, float high) {
  uint32_t pair;
  asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

// Multiplies both fp16 values of `pair` by value kWhich of `factors`. Keeps subnormals.
template <int kWhich>
__device__ __forceinline__ uint32_t scale_pair(uint32_t pair, uint32_t factors) {
  const auto both = reinterpret_cast<const __half2&>(factors);
  const __half2 product = __hmul2(reinterpret_cast<const __half2&>(pair),
                                  kWhich == 0 ? __low2half2(both) : __high2half2(both));
  return reinterpret_cast<const uint32_t&>(product);
}

// Emits nothing, but makes the compiler hold a value in a register instead of working it out again.
__device__ __forceinline__ void keep(uint32_t& value) { asm volatile("" : "+r"(value)); }

__device__ __forceinline__ uint32_t load_word(uint32_t shared) {
  uint32_t word;
  asm volatile("ld.shared.b32 %0, [%1];" : "=r"(word) : "r"(shared) : "memory");
  return word;
}

// One of the block's 16 hardware barriers. `threads` counts those that wait or only arrive.
__device__ __forceinline__ void named_barrier_sync(int id, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

__device__ __forceinline__ void named_barrier_arrive(int id, int threads) {
  asm volatile("bar.arrive %0, %1;" ::"r"(id), "r"(threads) : "memory");
}

// Copies contiguous bytes, a multiple of 16, and counts them on `barrier`.
__device__ __forceinline__ void bulk_load(void* shared, const void* global, int bytes,
                                          kit::Mbarrier& barrier) {
  asm volatile(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
          "r"(shared_address(shared)),
      "l"(global), "r"(bytes), "r"(shared_address(&barrier))
      : "memory");
}

// Adds 1, and publishes to the whole GPU what was written before it, by this thread or by those
// it has met at a barrier.
__device__ __forceinline__ void release_increment(unsigned* counter) {
  asm volatile("red.release.gpu.global.add.u32 [%0], 1;" ::"l"(counter) : "memory");
}

// Reads a counter, and sees what the increments that it includes have published.
__device__ __forceinline__ unsigned acquire(const unsigned* counter) {
  unsigned value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(counter) : "memory");
  return value;
}

// Goes between acquiring ordinary writes to global memory and a bulk_load of them.
__device__ __forceinline__ void fence_global_for_async() {
  asm volatile("fence.proxy.async.global;" ::: "memory");
}

// As store_matrices, with each matrix transposed.
__device__ __forceinline__ void store_transposed(uint32_t row_address, const uint32_t* fragment) {
  asm volatile(
      "stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(row_address),
      "r"(fragment[0]), "r"(fragment[1]), "r"(fragment[2]), "r"(fragment[3])
      : "memory");
}

// The address that `local` has in the cluster's block of this rank.
__device__ __forceinline__ uint32_t cluster_address(const void* local, unsigned rank) {
  uint32_t address;
  asm("mapa.shared::cluster.u32 %0, %1, %2;"
      : "=r"(address)
      : "r"(shared_address(local)), "r"(rank));
  return address;
}

// Tells the block of this rank that a buffer has been read. It publishes no writes.
__device__ __forceinline__ void mbarrier_arrive_at(kit::Mbarrier& barrier, unsigned rank) {
  asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(cluster_address(&barrier, rank))
               : "memory");
}

// The two halves of the cluster's barrier. It publishes only what fence_mbarrier_init covers.
__device__ __forceinline__ void cluster_arrive() {
  asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
}

__device__ __forceinline__ void cluster_wait() {
  asm volatile("barrier.cluster.wait;" ::: "memory");
}

// Writes four floats in another block and counts their bytes on its barrier. Both addresses come
// from cluster_address.
__device__ __forceinline__ void send_floats(uint32_t address, const float* values,
                                            uint32_t barrier) {
  asm volatile(
      "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.f32 [%0], {%1, %2, %3, %4}, "
      "[%5];" ::"r"(address),
      "f"(values[0]), "f"(values[1]), "f"(values[2]), "f"(values[3]), "r"(barrier)
      : "memory");
}

}  // namespace dual_gemm::ptx
