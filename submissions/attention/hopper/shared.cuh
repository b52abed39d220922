// What the kernel's roles share: its parameters and its shared memory.
#pragma once

#include <cuda.h>
#include <kit/tile_order.h>

#include <cstdint>
#include <kit/barrier.cuh>
#include <kit/swizzled_tile.cuh>

#include "problem.h"
#include "visibility.h"

namespace attention {

namespace ptx = kit::ptx;

struct Params {
  CUtensorMap q_map, k_map, v_map, out_map;
  Problem problem;
  Band band;
  kit::TileOrder order;  // A group is a head; a tile is the queries of one item.
  unsigned* ticket_counter;

  __device__ __forceinline__ int length(int batch) const {
    return problem.lengths == nullptr ? problem.keys : __ldg(problem.lengths + batch);
  }

  // Queries from here on are padding.
  __device__ __forceinline__ int live_rows(int length) const {
    return problem.queries == problem.keys ? length : problem.queries;
  }
};

// A tile's queries that are not padding, and the keys that any of them sees. An item with no keys
// says that there is no more work.
struct Item {
  Range rows, keys;
  int head, batch;
};

template <class Config>
struct Shared {
  // Brings an item's queries in. Once they are in registers, takes the previous item's output out.
  using RowTile = kit::SwizzledTile<Config::kTileQ, Config::kHeadDim>;
  using KeyTile = kit::SwizzledTile<Config::kTileKv, Config::kHeadDim>;

  // A step's operands: a tile's keys, and the values of the tile before, even of another item.
  struct Step {
    KeyTile k, v;
  };

  RowTile rows[Config::kRowStages];
  Step steps[Config::kStepStages];
  kit::SwizzledTile<16, kit::kPanelColumns>
      ones;  // See Config::kSumsInOutput. Must follow `steps`.
  Item items[Config::kRowStages];

  // A row stage goes from the loader to the consumers to the storer, and round again.
  kit::Mbarrier queries_full[Config::kRowStages];
  kit::Mbarrier output_full[Config::kRowStages];
  kit::Mbarrier rows_empty[Config::kRowStages];
  kit::Mbarrier step_full[Config::kStepStages];
  kit::Mbarrier step_empty[Config::kStepStages];

  // Run by one thread.
  __device__ __forceinline__ void init_barriers() {
    constexpr int kConsumerWarps = Config::kConsumers * kit::kWarpgroupWarps;
    for (int stage = 0; stage < Config::kRowStages; ++stage) {
      ptx::mbarrier_init(queries_full[stage], 1);
      ptx::mbarrier_init(output_full[stage], kConsumerWarps);
      ptx::mbarrier_init(rows_empty[stage], 1);
    }
    for (int stage = 0; stage < Config::kStepStages; ++stage) {
      ptx::mbarrier_init(step_full[stage], 1);
      ptx::mbarrier_init(step_empty[stage], kConsumerWarps);
    }
    ptx::fence_mbarrier_init();
  }

  // Run by one warpgroup.
  __device__ __forceinline__ void fill_ones(int thread) {
    static_assert(sizeof ones == kit::kWarpgroupThreads * sizeof(uint4), "one store a thread");
    constexpr uint32_t kTwoOnes = 0x3f803f80;
    reinterpret_cast<uint4*>(&ones)[thread] = {kTwoOnes, kTwoOnes, kTwoOnes, kTwoOnes};
    ptx::fence_shared_for_async();
  }
};

}  // namespace attention
