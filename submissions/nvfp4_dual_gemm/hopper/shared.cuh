// What the roles of a block share: its configuration, its place in the problem, and its memory.
#pragma once

#include "plan.h"
#include "ptx.cuh"

namespace dual_gemm {

inline constexpr int kMaxConsumers = 4;

template <int kConsumerCount, int kSplitCount>
struct Config {
  static constexpr int kConsumers = kConsumerCount, kSplits = kSplitCount;
  static constexpr int kTileN = kConsumers * kConsumerN;
  static constexpr int kConsumerWarps = kConsumers * kit::kWarpgroupWarps;
  static constexpr int kThreads = (1 + kConsumers) * kit::kWarpgroupThreads;
  // The consumers and the loader warp meet when a panel is free.
  static constexpr int kReleaseThreads = (kConsumerWarps + 1) * kit::kWarpThreads;
  // A tile that does not divide a block of scales can straddle two.
  static constexpr int kScaleBlocks = kScaleBlockRows % kTileN == 0 ? 1 : 2;
  static_assert(kConsumers <= kMaxConsumers, "registers and barriers run out: lower kConsumers");
  static_assert(kSplits == 1 || kSplits == 2, "sums are exchanged in pairs: split k by 1 or 2");
};

using StageScales = uint32_t[kStagePanels][kScaleBlockRows];
using Panel = uint4[kPanelChunks][kTileM];

// The codes of A, B1 and B2, as bytes [l, rows, k / 2].
struct Maps {
  CUtensorMap a, b[2];
};

struct Params {
  Shape shape;
  const StageScales* b_scales[2];  // [l, ceil(n / 128), k / 256]
  const StageScales* a_scales;     // [l, ceil(m / 128), k / 256]
  const uint4* a_codes;            // [l, m, k / 32]
  uint4* panels;                   // Scratch, l m k values in all: see Band.
  unsigned* progress;              // For each panel, the parts decoded over all calls so far.
  __half* c;
  unsigned complete;  // What `progress` reaches in this call.
  bool shares_a;
};

// One block's share of the work.
struct Tile {
  unsigned matrix, row_tile, column_tile;
  unsigned rank;  // In its cluster.
  StageRange stages;
};

// Both rings hold two stages, so a stage's parity is its place in them.
inline constexpr int kPanelSlots = 2 * kStagePanels;

template <class Config>
struct alignas(1024) Shared {
  Panel panels[kPanelSlots];
  uint8_t a_codes[kTileM * kStageRowBytes];                // Of the first stage.
  uint8_t b_codes[2][2][Config::kTileN * kStageRowBytes];  // [stage][B1 or B2]
  StageScales b_scales[2][2][Config::kScaleBlocks];
  StageScales a_scales;
  kit::Mbarrier a_loaded, b_loaded[2], panel_loaded[kPanelSlots];
  kit::Mbarrier inbox_free[Config::kConsumerWarps], sums_received[Config::kConsumerWarps];
};

// Named barriers, which unlike mbarriers cost no shared-memory cycles.
inline constexpr int kStartBarrier = 0;
inline constexpr int kPanelFreeBarriers = kStartBarrier + 1;                 // One a slot.
inline constexpr int kTurnBarriers = kPanelFreeBarriers + kPanelSlots;       // One a handover.
inline constexpr int kConsumerBarriers = kTurnBarriers + kMaxConsumers - 1;  // One a consumer.
static_assert(kConsumerBarriers + kMaxConsumers <= 16,
              "a block has 16 barriers: lower kPanelSlots");

}  // namespace dual_gemm
