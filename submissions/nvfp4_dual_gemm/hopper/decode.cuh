// Codes times scales in fp16, for a row of A and for a lane's share of B.
//
// Within 32 codes, A and B both put pair i of word w at columns 8 i + 2 w and 8 i + 2 w + 1. That
// permutes k, which no sum notices, and lets a lane feed wgmma from one word with no shuffle.
#pragma once

#include "codes.h"
#include "ptx.cuh"

namespace dual_gemm {

// Two e4m3 scales, from the low 16 bits, as the fp16 factors of spread codes.
__device__ __forceinline__ uint32_t decode_scales(uint32_t bytes) {
  return ptx::scale_pair<0>(ptx::widen_e4m3(bytes), __half_as_ushort(__float2half(kScaleBoost)));
}

// Eight codes times factor kWhich.
template <int kWhich>
__device__ __forceinline__ Pairs decode_word(uint32_t word, uint32_t factors) {
  Pairs pairs = spread_codes(word);
#pragma unroll
  for (uint32_t& pair : pairs.of) pair = ptx::scale_pair<kWhich>(pair, factors);
  return pairs;
}

// One row's codes and scales of a panel of A.
struct PackedRow {
  uint4 codes[2];
  uint32_t scales;
};

// Writes the row's eight chunks, `stride` chunks apart.
__device__ __forceinline__ void decode_row(uint4* chunks, unsigned stride,
                                           const PackedRow& packed) {
#pragma unroll
  for (unsigned half = 0; half < 2; ++half) {
    const uint4& codes = packed.codes[half];
    const uint32_t factors = decode_scales(packed.scales >> 16 * half);
    const Pairs x = decode_word<0>(codes.x, factors), y = decode_word<0>(codes.y, factors);
    const Pairs z = decode_word<1>(codes.z, factors), w = decode_word<1>(codes.w, factors);
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned at = (4 * half + i) * stride;
      chunks[at] = {x.of[i], y.of[i], z.of[i], w.of[i]};
    }
  }
}

// wgmma's register operands for two steps: B1's row above B2's, so that a lane ends up with both
// sums of its values of c. `scales` holds B1's in byte 0 and B2's in byte 1.
__device__ __forceinline__ void decode_steps(uint32_t (&steps)[2][4], uint32_t b1_word,
                                             uint32_t b2_word, uint32_t scales) {
  const uint32_t factors = decode_scales(scales);
  const Pairs b1 = decode_word<0>(b1_word, factors), b2 = decode_word<1>(b2_word, factors);
#pragma unroll
  for (int i = 0; i < 8; ++i) steps[i / 4][i % 4] = (i % 2 == 0 ? b1 : b2).of[i / 2];
}

}  // namespace dual_gemm
