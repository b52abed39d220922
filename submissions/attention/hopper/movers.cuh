// The roles that move data: the loader, the storer, and the warps that fill padding rows.
#pragma once

#include <kit/runtime.cuh>
#include <kit/tickets.cuh>
#include <kit/tma.cuh>

#include "shared.cuh"

namespace attention {

// One thread. Draws items and keeps both rings full, without a pause between items.
template <class Config>
class Loader {
 public:
  __device__ __forceinline__ Loader(Shared<Config>& shared, const Params& params)
      : shared_(shared), params_(params), tickets_(params.ticket_counter, params.order.count()) {}

  __device__ __forceinline__ void run() {
    for (int ticket = tickets_.first(); ticket < params_.order.count();
         ticket = tickets_.collect()) {
      const Item item = item_of(ticket);
      if (item.rows.empty()) {
        tickets_.request();
        continue;
      }
      load_queries(item);
      load_keys_and_values(item);
    }
    // The last step has values but no keys, and the last row stage only takes output.
    ptx::mbarrier_arrive(shared_.step_full[step_.stage]);
    ptx::mbarrier_arrive(announce(Item{}));
  }

 private:
  using RowTile = typename Shared<Config>::RowTile;
  using KeyTile = typename Shared<Config>::KeyTile;

  // Drawing later balances better; drawing this many tiles from the end hides the round trip.
  static constexpr int kDrawAheadTiles = 2;

  __device__ __forceinline__ Item item_of(int ticket) const {
    const Problem& problem = params_.problem;
    const kit::TileIndex index = params_.order[ticket];
    const int batch = index.group / problem.heads;
    const int length = params_.length(batch);
    const int first_row = index.tile * Config::kTileQ;
    const Range rows{first_row, min(first_row + Config::kTileQ, params_.live_rows(length))};
    return {rows, params_.band.seen_by_any(rows, length), index.group % problem.heads, batch};
  }

  // Puts the item in the next row stage, and returns the barrier that will publish it.
  __device__ __forceinline__ kit::Mbarrier& announce(const Item& item) {
    ptx::mbarrier_wait(shared_.rows_empty[rows_.stage], rows_.parity ^ 1);
    shared_.items[rows_.stage] = item;
    return shared_.queries_full[rows_.stage];
  }

  __device__ __forceinline__ void load_queries(const Item& item) {
    kit::Mbarrier& full = announce(item);
    ptx::mbarrier_arrive_expect(full, sizeof(RowTile));
    shared_.rows[rows_.stage].load(params_.q_map, {0, item.rows.begin, item.head, item.batch},
                                   full);
    rows_.advance();
  }

  // On entry and on exit the current step stage is ours, and lacks only its keys.
  __device__ __forceinline__ void load_keys_and_values(const Item& item) {
    const int tiles = kit::ceil_div(item.keys.end - item.keys.begin, Config::kTileKv);
#pragma unroll 1
    for (int tile = 0; tile < tiles; ++tile) {
      if (tile == max(tiles - kDrawAheadTiles, 0)) tickets_.request();
      const kit::BoxOrigin at{0, item.keys.begin + tile * Config::kTileKv, item.head, item.batch};
      ptx::mbarrier_arrive_expect(shared_.step_full[step_.stage], sizeof(KeyTile));
      shared_.steps[step_.stage].k.load(params_.k_map, at, shared_.step_full[step_.stage]);
      step_.advance();
      ptx::mbarrier_wait(shared_.step_empty[step_.stage], step_.parity ^ 1);
      ptx::mbarrier_expect(shared_.step_full[step_.stage], sizeof(KeyTile));
      shared_.steps[step_.stage].v.load(params_.v_map, at, shared_.step_full[step_.stage]);
    }
  }

  Shared<Config>& shared_;
  const Params& params_;
  kit::Tickets tickets_;
  kit::RingCursor<Config::kRowStages> rows_;
  kit::RingCursor<Config::kStepStages> step_;
};

// One thread. Sends finished tiles out, so that no consumer waits for a fence or a store.
template <class Config>
__device__ __forceinline__ void store_outputs(Shared<Config>& shared, const Params& params) {
  kit::RingCursor<Config::kRowStages> rows;
  Item finished{};
  do {
    ptx::mbarrier_wait(shared.output_full[rows.stage], rows.parity);
    ptx::fence_shared_for_async();
    if (!finished.keys.empty()) {
      shared.rows[rows.stage].store(params.out_map,
                                    {0, finished.rows.begin, finished.head, finished.batch});
      ptx::tma_store_commit();
      ptx::tma_store_wait_read<0>();
    }
    finished = shared.items[rows.stage];
    ptx::mbarrier_arrive(shared.rows_empty[rows.stage]);
    rows.advance();
  } while (!finished.keys.empty());
}

// Writes zeros to the tiles that hold only padding, which the loader skips.
template <class Config, int kThreads>
__device__ __forceinline__ void zero_padding(const Params& params, int thread) {
  constexpr int kChunkElements = 8, kRowChunks = Config::kHeadDim / kChunkElements;
  const Problem& problem = params.problem;
#pragma unroll 1
  for (int group = blockIdx.x; group < problem.batch * problem.heads; group += gridDim.x) {
    const int batch = group / problem.heads, head = group % problem.heads;
    const int live_tiles = kit::ceil_div(params.live_rows(params.length(batch)), Config::kTileQ);
    uint16_t* const column = static_cast<uint16_t*>(problem.out.data) +
                             batch * problem.out.batch_stride + head * problem.out.head_stride +
                             thread % kRowChunks * kChunkElements;
#pragma unroll 1
    for (int row = live_tiles * Config::kTileQ + thread / kRowChunks; row < problem.queries;
         row += kThreads / kRowChunks) {
      *reinterpret_cast<uint4*>(column + row * problem.out.row_stride) = uint4{};
    }
  }
}

}  // namespace attention
