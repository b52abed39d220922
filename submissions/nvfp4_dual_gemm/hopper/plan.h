// How a shape is shared out among blocks. The choice depends on the shape and the GPU alone.
#pragma once

#include <cstdint>
#include <initializer_list>

#include "layout.h"

namespace dual_gemm {

struct Shape {
  unsigned l, m, n, k;
};

KIT_HD constexpr unsigned tile_count(unsigned size, unsigned tile) {
  return (size + tile - 1) / tile;
}

struct StageRange {
  unsigned first, count;
};

// The stages that block `rank` takes when `splits` blocks share a tile.
KIT_HD constexpr StageRange stages_of(unsigned k, unsigned rank, unsigned splits) {
  const unsigned first = k / kStageK * rank / splits;
  return {first, k / kStageK * (rank + 1) / splits - first};
}

inline constexpr int kDecoderWarps = 3;

struct PartRange {
  unsigned first, end, step;
};

// The parts of A's panels that one decoder warp writes for its whole row of blocks. Each block
// decodes the first stage for itself. The rest is dealt out in the order in which it is needed.
KIT_HD constexpr PartRange share_of(StageRange stages, unsigned column_tile, unsigned column_tiles,
                                    unsigned decoder) {
  constexpr unsigned kStageParts = kStagePanels * kPanelParts;
  return {(stages.first + 1) * kStageParts + decoder * column_tiles + column_tile,
          (stages.first + stages.count) * kStageParts, kDecoderWarps * column_tiles};
}

struct Plan {
  unsigned consumers;  // Warpgroups in a block: 3 or 4.
  unsigned splits;     // Blocks that share a tile along k: 1 or 2.
  unsigned row_tiles, column_tiles;
  int64_t blocks;
  bool shares_a;  // The blocks decode A for each other. Otherwise a kernel does so beforehand.
};

inline Plan make_plan(const Shape& shape, unsigned consumers, unsigned splits,
                      int multiprocessors) {
  // On an H100 a decoder warp takes about 4,500 cycles a part, and a panel lasts 768 or 1,024.
  constexpr unsigned kFewestSharers = 8;
  const unsigned row_tiles = tile_count(shape.m, kTileM);
  const unsigned column_tiles = tile_count(shape.n, consumers * kConsumerN);
  const int64_t blocks = int64_t{shape.l} * row_tiles * column_tiles * splits;
  // Blocks that wait for each other must all be resident.
  const bool shares_a = blocks <= multiprocessors && column_tiles >= kFewestSharers;
  return {consumers, splits, row_tiles, column_tiles, blocks, shares_a};
}

// The plan with the fewest cycles.
inline Plan choose_plan(const Shape& shape, int multiprocessors) {
  // A consumer's stage at the tensor cores' peak; the other two were timed on an H100.
  constexpr int64_t kStageCycles = 1024, kStartAndEndCycles = 6000, kExchangeCycles = 2000;
  Plan best{};
  int64_t fewest = INT64_MAX;
  for (const unsigned consumers : {4U, 3U}) {
    for (unsigned splits = 1; splits <= 2 && splits <= shape.k / kStageK; ++splits) {
      const Plan plan = make_plan(shape, consumers, splits, multiprocessors);
      const int64_t waves = (plan.blocks + multiprocessors - 1) / multiprocessors;
      const int64_t cycles =
          waves * (kStageCycles * consumers * tile_count(shape.k / kStageK, splits) +
                   kStartAndEndCycles + (splits - 1) * kExchangeCycles);
      if (cycles < fewest) {
        fewest = cycles;
        best = plan;
      }
    }
  }
  return best;
}

}  // namespace dual_gemm
