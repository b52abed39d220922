// Scalar arithmetic that takes one instruction each. The volatile ones keep their place relative to
// a scheduling_barrier.
#pragma once

#include <cstdint>

namespace kit::ptx {

// Within 2 ulp. Results under 2^-126 become 0.
__device__ __forceinline__ float exp2(float x) {
  float result;
  asm volatile("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

// Within 1 ulp.
__device__ __forceinline__ float reciprocal(float x) {
  float result;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
  return result;
}

// Rounds both to nearest. `low` is the one at the lower address.
__device__ __forceinline__ uint32_t pack_bf16(float low, float high) {
  uint32_t pair;
  asm volatile("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

}  // namespace kit::ptx
