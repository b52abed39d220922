// After the main loop: add the other block's sums, apply the gate, and store c.
#pragma once

#include "consumer.cuh"

namespace dual_gemm {

// A warp's own rows of B's ring are spare once it has left the main loop: 4 KiB, in four pieces.
template <class Config>
__device__ __forceinline__ uint8_t* spare_bytes(Shared<Config>& smem, unsigned warp,
                                                unsigned offset) {
  constexpr unsigned kPieceBytes = 8 * kStageRowBytes;
  const unsigned piece = offset / kPieceBytes;
  return &smem.b_codes[piece / 2][piece % 2][warp * kPieceBytes + offset % kPieceBytes];
}

// Swaps half of the sums with the same warp of the cluster's other block. The first half of `sums`
// is then complete, for the upper rows of the tile in block 0 and for the lower rows in block 1.
// Each block waits for all that the other sends it, so neither can exit too soon.
template <class Config>
__device__ __forceinline__ void exchange_sums(Sums& sums, Shared<Config>& smem, const Tile& tile,
                                              unsigned warp) {
  constexpr int kKept = kTileM / 4, kWarpBytes = kit::kWarpThreads * sizeof(float);
  const unsigned partner = tile.rank ^ 1;
  const auto inbox = [&](int sum) {
    return reinterpret_cast<float4*>(spare_bytes(smem, warp, sum * kWarpBytes)) + kit::lane_index();
  };
  kit::Mbarrier& received = smem.sums_received[warp];
  const auto send = [&](const float* half) {
    const uint32_t their_inbox = ptx::cluster_address(inbox(0), partner);
    const uint32_t their_barrier = ptx::cluster_address(&received, partner);
#pragma unroll
    for (int i = 0; i < kKept; i += 4) {
      ptx::send_floats(their_inbox + (inbox(i) - inbox(0)) * sizeof(float4), half + i,
                       their_barrier);
    }
  };

  if (ptx::elect_one()) {
    ptx::mbarrier_arrive_expect(received, kKept * kWarpBytes);
    ptx::mbarrier_arrive_at(smem.inbox_free[warp], partner);
  }
  ptx::mbarrier_wait(smem.inbox_free[warp], 0);
  if (tile.rank == 0) {
    send(sums + kKept);
  } else {
    send(sums);
#pragma unroll
    for (int i = 0; i < kKept; ++i) sums[i] = sums[kKept + i];
  }
  ptx::mbarrier_wait(received, 0);
#pragma unroll
  for (int i = 0; i < kKept; i += 4) {
    const float4 theirs = *inbox(i);
    sums[i] += theirs.x;
    sums[i + 1] += theirs.y;
    sums[i + 2] += theirs.z;
    sums[i + 3] += theirs.w;
  }
  __syncwarp();  // The inbox is about to hold results.
}

// silu(x) y, from sums that are kSumFactor too small.
__device__ __forceinline__ float gate(float x, float y) {
  constexpr float kLog2E = 1.4426950409F, kShrink = 1 / (kSumFactor * kSumFactor);
  return x * y * ptx::reciprocal(fmaf(ptx::exp2(x * (-kLog2E * kSumFactor)), kShrink, kShrink));
}

// The sums are c transposed, so results pass through shared memory, 32 rows at a time.
inline constexpr unsigned kStagedRows = 32;

template <class Config>
__device__ __forceinline__ void stage_gated(const Sums& sums, Shared<Config>& smem, unsigned warp) {
#pragma unroll
  for (unsigned row = 0; row < kTileM / Config::kSplits; row += kStagedRows) {
    uint32_t pairs[4];
#pragma unroll
    for (unsigned i = 0; i < 4; ++i) {
      const float* four = &sums[row / 2 + 4 * i];
      pairs[i] = ptx::pack_f16(gate(four[0], four[2]), gate(four[1], four[3]));
    }
    const uint32_t rows = ptx::shared_address(spare_bytes(smem, warp, 16 * row));
    ptx::store_transposed(rows + staged_offset(kit::lane_index(), warp % 4), pairs);
  }
}

// A quad of lanes stores 64 bytes of a row, 16 from each of the consumer's warps.
template <class Config>
__device__ __forceinline__ void store_staged(Shared<Config>& smem, const Params& params,
                                             const Tile& tile, unsigned warp) {
  constexpr unsigned kRows = kTileM / Config::kSplits;
  const Shape& shape = params.shape;
  const unsigned lane = threadIdx.x % kit::kWarpThreads, source = warp / 4 * 4 + lane % 4;
  const unsigned own_row = warp % 4 * 8 + lane / 4;
  const unsigned first_row = tile.row_tile * kTileM + tile.rank * kRows + own_row;
  const unsigned column = tile.column_tile * Config::kTileN + 8 * source;
  __half* corner = params.c + (size_t{tile.matrix} * shape.m + first_row) * shape.n + column;
  const auto staged = [&](unsigned row) {
    return spare_bytes(smem, source, 16 * row) + staged_offset(own_row, lane % 4);
  };

  if (shape.n % 8 == 0) {
#pragma unroll
    for (unsigned row = 0; row < kRows; row += kStagedRows) {
      const uint4 values = *reinterpret_cast<const uint4*>(staged(row));
      if (first_row + row < shape.m && column < shape.n) {
        *reinterpret_cast<uint4*>(corner + size_t{row} * shape.n) = values;
      }
    }
    return;
  }
  // Rows of c are not aligned to 16 bytes.
#pragma unroll 1
  for (unsigned row = 0; row < kRows && first_row + row < shape.m; row += kStagedRows) {
#pragma unroll 1
    for (unsigned i = 0; i < 8 && column + i < shape.n; ++i) {
      corner[size_t{row} * shape.n + i] = reinterpret_cast<const __half*>(staged(row))[i];
    }
  }
}

}  // namespace dual_gemm
