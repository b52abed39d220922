// Moves e2m1 codes into fp16, at ten integer instructions for eight codes.
#pragma once

#include <kit/host_device.h>

#include <cstdint>

namespace dual_gemm {

// (a & mask) | (b & ~mask). As asm, it stays one instruction whatever masks follow it.
KIT_HD uint32_t select_bits(uint32_t mask, uint32_t a, uint32_t b) {
#ifdef __CUDA_ARCH__
  uint32_t result;
  asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(result) : "r"(mask), "r"(a), "r"(b));
  return result;
#else
  return (a & mask) | (b & ~mask);
#endif
}

// a * kFactor + c. As asm, it is not traded for a shift, a mask and an add.
template <uint32_t kFactor>
KIT_HD uint32_t multiply_add(uint32_t a, uint32_t c) {
#ifdef __CUDA_ARCH__
  uint32_t result;
  asm("mad.lo.u32 %0, %1, %2, %3;" : "=r"(result) : "r"(a), "n"(kFactor), "r"(c));
  return result;
#else
  return a * kFactor + c;
#endif
}

// Four pairs of fp16 values.
struct Pairs {
  uint32_t of[4];
};

// An fp16 with a code's sign in bit 15 and its other bits in 11 to 9 is the code's value / 2^14,
// the subnormal 0.5 included. Pair i gets codes i and i + 4 of the word.
KIT_HD Pairs spread_codes(uint32_t word) {
  constexpr uint32_t kCodeBits = 0x8e008e00;
  // An even code's sign lands in bit 12, and ones in bits 12 to 14 carry it to bit 15.
  constexpr uint32_t kCarryBits = 0x70007000;
  const uint32_t even = word & 0x0f0f0f0fU;
  // An odd code's sign is at the top of its byte already.
  const uint32_t odd = select_bits(0x80808080U, word, word >> 3);
  return {{multiply_add<512>(even, kCarryBits) & kCodeBits, (odd << 8) & kCodeBits,
           multiply_add<2>(even, kCarryBits) & kCodeBits, odd & kCodeBits}};
}

// Scales are multiplied by this, the most that leaves 448 finite in fp16. A spread code times such
// a scale is exact, and 2^-7 of its true value.
inline constexpr float kScaleBoost = 0x1p7F;

// Turns a sum of products of two such values into the true sum.
inline constexpr float kSumFactor = (0x1p14F / kScaleBoost) * (0x1p14F / kScaleBoost);

}  // namespace dual_gemm
