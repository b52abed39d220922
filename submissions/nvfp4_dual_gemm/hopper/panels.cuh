// Makes A's panels: a tile's first stage in shared memory, and the others once for all tiles, in
// scratch memory that stays in L2.
#pragma once

#include "decode.cuh"
#include "shared.cuh"

namespace dual_gemm {

// The rows of A that a row of tiles uses. Its panels count from k = 0.
class Band {
 public:
  __device__ Band(const Params& params, unsigned matrix, unsigned row_tile)
      : params_(params),
        panels_(params.shape.k / kPanelK),
        rows_(min(params.shape.m - row_tile * kTileM, kTileM)),
        first_row_(matrix * params.shape.m + row_tile * kTileM),
        first_panel_((matrix * tile_count(params.shape.m, kTileM) + row_tile) * panels_) {}

  __device__ __forceinline__ unsigned rows() const { return rows_; }

  __device__ __forceinline__ const uint32_t* scales(unsigned panel) const {
    return &params_.a_scales[0][0][0] + size_t{first_panel_ + panel} * kScaleBlockRows;
  }

  // [kPanelChunks, rows()]: a last band that is short takes no more room than its rows need.
  __device__ __forceinline__ uint4* scratch(unsigned panel) const {
    return params_.panels + (size_t{first_row_} * panels_ + size_t{panel} * rows_) * kPanelChunks;
  }

  __device__ __forceinline__ unsigned* progress(unsigned panel) const {
    return params_.progress + (first_panel_ + panel);
  }

  __device__ __forceinline__ void decode(unsigned panel, unsigned row) const {
    if (row >= rows_) return;
    const uint4* codes = params_.a_codes + 2 * (size_t{first_row_ + row} * panels_ + panel);
    decode_row(scratch(panel) + row, rows_,
               {{__ldg(codes), __ldg(codes + 1)}, __ldg(scales(panel) + scale_word(row))});
  }

 private:
  const Params& params_;
  unsigned panels_, rows_, first_row_, first_panel_;
};

// Run by the consumers, which would otherwise wait 6,500 cycles or more on an H100 for the first
// panel to come by way of scratch memory.
template <class Config>
__device__ __forceinline__ void decode_first_stage(Shared<Config>& smem, int consumer) {
  const unsigned row = first_stage_row(threadIdx.x % kit::kWarpgroupThreads);
  const auto codes = [&](int chunk) {
    return *reinterpret_cast<const uint4*>(smem.a_codes + swizzled_offset(row, chunk));
  };
  ptx::mbarrier_wait(smem.a_loaded, 0);
#pragma unroll 1
  for (int panel = consumer; panel < kStagePanels; panel += Config::kConsumers) {
    decode_row(&smem.panels[panel][0][row], kTileM,
               {{codes(2 * panel), codes(2 * panel + 1)}, smem.a_scales[panel][scale_word(row)]});
    ptx::fence_shared_for_async();
    ptx::named_barrier_sync(kConsumerBarriers + consumer, kit::kWarpgroupThreads);
    if (row == 0) ptx::mbarrier_arrive(smem.panel_loaded[panel]);
  }
}

// Run by each decoder warp. It waits for nothing, so the loaders that wait for it cannot deadlock.
__device__ __forceinline__ void decode_share(const Params& params, const Tile& tile, int decoder) {
  const Band band(params, tile.matrix, tile.row_tile);
  const PartRange share = share_of(tile.stages, tile.column_tile, gridDim.y, decoder);
#pragma unroll 1
  for (unsigned part = share.first; part < share.end; part += share.step) {
    band.decode(part / kPanelParts, part % kPanelParts * kPartRows + threadIdx.x % kPartRows);
    __syncwarp();
    if (ptx::elect_one()) ptx::release_increment(band.progress(part / kPanelParts));
  }
}

// For plans whose blocks do not share A. The grid is [panels, row tiles, l], with a thread a row.
__global__ void decode_all_panels(const __grid_constant__ Params params) {
  Band(params, blockIdx.z, blockIdx.y).decode(blockIdx.x, threadIdx.x);
}

}  // namespace dual_gemm
