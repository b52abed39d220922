// A consumer warpgroup's main loop: it decodes B into registers and multiplies it with A's panels.
// Here `warp` counts the consumers' warps only.
#pragma once

#include "decode.cuh"
#include "shared.cuh"

namespace dual_gemm {

// A lane's sums, for column lane / 4 of its warp's eight. Those of the tile's row
// 8 i + 2 (lane % 4) + j are at 4 i + j for B1, and at 4 i + 2 + j for B2.
using Sums = float[kTileM / 2];

// A lane's share of B over one panel.
struct PackedB {
  uint32_t codes[2][2];  // [32 codes][B1 or B2]: word lane % 4 of each.
  uint32_t scales[2];    // [B1 or B2]: all four of the row.
};

template <class Config>
class BReader {
 public:
  __device__ BReader(const Shared<Config>& smem, const Tile& tile, unsigned warp) {
    const unsigned lane = threadIdx.x % kit::kWarpThreads;
    const unsigned row = tile.column_tile * Config::kTileN % kScaleBlockRows + 8 * warp + lane / 4;
    codes_ = ptx::shared_address(smem.b_codes[0][lane / 8 % 2]) +
             swizzled_offset(8 * warp + lane % 8, lane / 16);
    scales_ = ptx::shared_address(&smem.b_scales[0][0][row / kScaleBlockRows][0][scale_word(row)]);
    own_scales_ = lane % 4 < 2 ? 0x6240 : 0x7351;
    ptx::keep(codes_);
    ptx::keep(scales_);
    ptx::keep(own_scales_);
  }

  __device__ __forceinline__ PackedB read(int parity, int panel) const {
    using Memory = Shared<Config>;
    PackedB packed;
    // The swizzle turns a step of two chunks into an exclusive or.
    ptx::load_matrices(packed.codes[0], (codes_ ^ 32 * panel) + parity * sizeof Memory::b_codes[0]);
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const int tile = (2 * parity + side) * Config::kScaleBlocks * kStagePanels + panel;
      packed.scales[side] = ptx::load_word(scales_ + tile * sizeof Memory::a_scales[0]);
    }
    return packed;
  }

  // A byte for each of the lane's words, in their order.
  __device__ __forceinline__ uint32_t own_scales(const PackedB& packed) const {
    return __byte_perm(packed.scales[0], packed.scales[1], own_scales_);
  }

 private:
  uint32_t codes_, scales_;  // Shared addresses, for the first panel of an even stage.
  uint32_t own_scales_;
};

// Products are issued two steps at a time, and one such group stays in flight while the next is
// decoded. On an H100 that is 2% faster than four steps with none in flight.
template <class Config>
class Consumer {
 public:
  __device__ Consumer(Shared<Config>& smem, const Tile& tile, unsigned warp)
      : smem_(smem),
        reader_(smem, tile, warp),
        index_(static_cast<int>(warp / kit::kWarpgroupWarps)),
        stages_(static_cast<int>(tile.stages.count)) {}

  __device__ __forceinline__ void multiply(Sums& sums) {
    ptx::mbarrier_wait(smem_.b_loaded[0], 0);
    packed_ = reader_.read(0, 0);
    __builtin_assume(stages_ > 0);
#pragma unroll 1
    for (int lap = 0; 2 * lap < stages_; ++lap) {
      run_stage<0>(sums, lap);
      if (2 * lap + 1 == stages_) break;
      run_stage<1>(sums, lap);
    }
    ptx::wgmma_wait<0>();
    ptx::pin(sums);
  }

 private:
  // Consumers enter their last stage in turn, each when the one before has issued this panel. They
  // then finish apart, and all epilogues but one run under products: 0.5 us on an H100.
  static constexpr int kHandoverPanel = 1, kHandoverThreads = 2 * kit::kWarpgroupThreads;

  template <int kParity>
  __device__ __forceinline__ void run_stage(Sums& sums, int lap) {
    const int stage = 2 * lap + kParity;
    const bool last = stage == stages_ - 1;
    if (last && index_ > 0) ptx::named_barrier_sync(kTurnBarriers + index_ - 1, kHandoverThreads);
#pragma unroll
    for (int panel = 0; panel < kStagePanels; ++panel) {
      const int slot = kParity * kStagePanels + panel;
      issue_group(sums, slot, 0, lap);
      ptx::wgmma_wait<1>();
      // The panel before is done with. The loader wants its slot only if it has another to load.
      if (panel > 0 ? stage + 2 < stages_ : stage > 0 && !last) {
        ptx::named_barrier_arrive(kPanelFreeBarriers + (slot + kPanelSlots - 1) % kPanelSlots,
                                  Config::kReleaseThreads);
      }
      issue_group(sums, slot, 1, lap);
      if (panel == kHandoverPanel && last && index_ + 1 < Config::kConsumers) {
        ptx::named_barrier_arrive(kTurnBarriers + index_, kHandoverThreads);
      }
      if (panel + 1 < kStagePanels) {
        packed_ = reader_.read(kParity, panel + 1);
      } else if (!last) {
        ptx::mbarrier_wait(smem_.b_loaded[1 - kParity], (lap + kParity) & 1);
        packed_ = reader_.read(1 - kParity, 0);
      }
      ptx::wgmma_wait<1>();
    }
  }

  // The products of one half of a panel.
  __device__ __forceinline__ void issue_group(Sums& sums, int slot, int half, int lap) {
    uint32_t steps[2][4];
    decode_steps(steps, packed_.codes[half][0], packed_.codes[half][1],
                 reader_.own_scales(packed_) >> 16 * half);
    ptx::pin(steps[0]);
    ptx::pin(steps[1]);
    if (half == 0) ptx::mbarrier_wait(smem_.panel_loaded[slot], lap & 1);
    ptx::wgmma_fence();
    constexpr int kChunkBytes = sizeof smem_.panels[0][0];
    const kit::MatrixDescriptor ring = ptx::unswizzled_operand(smem_.panels, kChunkBytes);
#pragma unroll
    for (int step = 0; step < 2; ++step) {
      const int chunk = slot * kPanelChunks + 4 * half + 2 * step;
      ptx::wgmma_f16(sums, steps[step], ring.advanced(chunk * kChunkBytes));
    }
    ptx::wgmma_commit();
  }

  Shared<Config>& smem_;
  BReader<Config> reader_;
  int index_, stages_;
  PackedB packed_{};
};

}  // namespace dual_gemm
