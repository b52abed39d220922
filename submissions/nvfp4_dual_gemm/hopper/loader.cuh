// The loader warp: it keeps the rings of B's codes and of A's panels full.
#pragma once

#include "panels.cuh"

namespace dual_gemm {

// One thread calls each load. A `stage` counts from the tile's first.
__device__ __forceinline__ void load_codes(uint8_t* to, const CUtensorMap& map, const Tile& tile,
                                           unsigned stage, unsigned row, kit::Mbarrier& loaded) {
  const auto byte = static_cast<int>((tile.stages.first + stage) * kStageRowBytes);
  ptx::tma_load(to, map, {byte, static_cast<int>(row), static_cast<int>(tile.matrix), 0}, loaded);
}

template <class Config>
__device__ __forceinline__ void load_first_a(Shared<Config>& smem, const Params& params,
                                             const Maps& maps, const Tile& tile) {
  const Band band(params, tile.matrix, tile.row_tile);
  ptx::mbarrier_arrive_expect(smem.a_loaded, sizeof smem.a_codes + sizeof smem.a_scales);
  load_codes(smem.a_codes, maps.a, tile, 0, tile.row_tile * kTileM, smem.a_loaded);
  ptx::bulk_load(smem.a_scales, band.scales(tile.stages.first * kStagePanels), sizeof smem.a_scales,
                 smem.a_loaded);
}

template <class Config>
__device__ __forceinline__ void load_b(Shared<Config>& smem, const Params& params, const Maps& maps,
                                       const Tile& tile, unsigned stage) {
  constexpr int kScaleBytes = sizeof(StageScales);
  const unsigned n = params.shape.n, all_stages = params.shape.k / kStageK;
  const unsigned column = tile.column_tile * Config::kTileN, block = column / kScaleBlockRows;
  const unsigned last_block = (min(column + Config::kTileN, n) - 1) / kScaleBlockRows;
  const bool straddles = Config::kScaleBlocks == 2 && last_block != block;
  const unsigned index = (tile.matrix * tile_count(n, kScaleBlockRows) + block) * all_stages +
                         tile.stages.first + stage;

  kit::Mbarrier& loaded = smem.b_loaded[stage % 2];
  ptx::mbarrier_arrive_expect(loaded, sizeof smem.b_codes[0] + (straddles ? 4 : 2) * kScaleBytes);
#pragma unroll
  for (int side = 0; side < 2; ++side) {
    const StageScales* from = params.b_scales[side] + index;
    StageScales* to = smem.b_scales[stage % 2][side];
    load_codes(smem.b_codes[stage % 2][side], maps.b[side], tile, stage, column, loaded);
    ptx::bulk_load(to, from, kScaleBytes, loaded);
    if (straddles) ptx::bulk_load(to + 1, from + all_stages, kScaleBytes, loaded);
  }
}

// Rows past a short band keep whatever they held: their sums are never stored.
__device__ __forceinline__ void load_panel(Panel& to, const uint4* from, unsigned rows,
                                           kit::Mbarrier& loaded) {
  const auto chunk_bytes = static_cast<int>(rows * sizeof(uint4));
  ptx::mbarrier_arrive_expect(loaded, kPanelChunks * chunk_bytes);
  if (rows == kTileM) {
    ptx::bulk_load(to, from, sizeof to, loaded);
    return;
  }
#pragma unroll 1
  for (int chunk = 0; chunk < kPanelChunks; ++chunk, from += rows) {
    ptx::bulk_load(to[chunk], from, chunk_bytes, loaded);
  }
}

// Waits until `panel` is decoded, and returns how many in a row from it on are: a lane checks one.
__device__ __forceinline__ unsigned await_decoded(const Band& band, unsigned panel, unsigned end,
                                                  unsigned complete) {
  const unsigned* progress = band.progress(min(panel + kit::lane_index(), end - 1));
  unsigned missing = 0;
  do {
    missing = __ballot_sync(kit::kAllLanes, ptx::acquire(progress) != complete);
  } while (missing % 2 != 0);
  __syncwarp();
  ptx::fence_global_for_async();
  return __clz(static_cast<int>(__brev(missing)));
}

// Loads everything after the first stage.
template <class Config>
__device__ __forceinline__ void run_loader(Shared<Config>& smem, const Params& params,
                                           const Maps& maps, const Tile& tile) {
  const Band band(params, tile.matrix, tile.row_tile);
  const unsigned first = tile.stages.first * kStagePanels, count = tile.stages.count * kStagePanels;
  // The first stage has the memory system to itself.
  ptx::mbarrier_wait(smem.b_loaded[0], 0);
  if (tile.stages.count > 1 && ptx::elect_one()) load_b(smem, params, maps, tile, 1);

  unsigned decoded = params.shares_a ? 0 : count;
#pragma unroll 1
  for (unsigned panel = kStagePanels; panel < count; ++panel) {
    const auto slot = static_cast<int>(panel % kPanelSlots);
    const bool reuses_slot = panel >= kPanelSlots;
    if (panel >= decoded) {
      decoded = panel + await_decoded(band, first + panel, first + count, params.complete);
    }
    if (reuses_slot) ptx::named_barrier_sync(kPanelFreeBarriers + slot, Config::kReleaseThreads);
    if (ptx::elect_one()) {
      // Consumers have read all of a stage's codes by the time they free its last panel but one.
      if (reuses_slot && panel % kStagePanels == kStagePanels - 2) {
        load_b(smem, params, maps, tile, panel / kStagePanels);
      }
      load_panel(smem.panels[slot], band.scratch(first + panel), band.rows(),
                 smem.panel_loaded[slot]);
    }
  }
}

}  // namespace dual_gemm
