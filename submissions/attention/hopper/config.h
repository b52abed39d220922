// Tile sizes and budgets of the attention kernel.
#pragma once

namespace attention {

template <int kHeadDim_, int kConsumers_, int kTileKv_, int kRowStages_, int kStepStages_,
          int kScoresAmongProducts_>
struct Config {
  static constexpr int kHeadDim = kHeadDim_;
  static constexpr int kConsumers = kConsumers_;  // Warpgroups.
  static constexpr int kTileQ = 64 * kConsumers;
  static constexpr int kTileKv = kTileKv_, kHalfKeys = kTileKv / 2;
  static constexpr int kRowStages = kRowStages_, kStepStages = kStepStages_;
  static constexpr int kThreads = 128 * (1 + kConsumers);
  static constexpr int kMoverRegs = kConsumers == 2 ? 40 : 32;
  static constexpr int kConsumerRegs = kConsumers == 2 ? 232 : 160;

  // Whether row sums come from the tensor cores, as eight more columns of v that hold ones. That
  // needs v to be one panel wide. On an H100 it takes B=4 H=32 N=4096 from 956 to 912 us.
  static constexpr bool kSumsInOutput = kHeadDim == 64;

  // How many of a lane's scores ptxas may weigh between the wgmma instructions of a beat. The best
  // count depends on its schedule: with ptxas 13.0 on an H100, Narrow took 915, 941, 926, 923 and
  // 896 us at B=4 H=32 N=4096 with 0, 8, 12, 16 and 20.
  static constexpr int kScoresAmongProducts = kScoresAmongProducts_;

  static_assert(kScoresAmongProducts % 2 == 0 && kScoresAmongProducts < kHalfKeys / 2,
                "a lane weighs its kHalfKeys / 2 scores in pairs: choose an even count under that");
  static_assert(kHeadDim == 64 || kHeadDim == 128, "the head dimension must be 64 or 128");
  static_assert(kConsumers == 2 || kConsumers == 3, "register budgets exist for 2 or 3 consumers");
  static_assert(kHalfKeys % 16 == 0,
                "wgmma takes 16 keys at a time: make kTileKv a multiple of 32");
  static_assert(kHalfKeys <= 128, "a lane's mask has 32 bits: keep kTileKv at 256 or less");
  static_assert(kStepStages >= 2, "a tile's keys and values lie in two stages: raise kStepStages");
};

// At D = 64 short items are bound by memory, so several of them are prefetched.
using Narrow = Config<64, 2, 128, 4, 5, 20>;

// A third consumer hides more of softmax's latency, but wastes rows on short sequences. On an H100
// it takes 0.97 of Narrow's time at N = 2048 and 4096, and 1.06 at N = 1024.
using NarrowLong = Config<64, 3, 96, 3, 6, 12>;

using Wide = Config<128, 2, 128, 1, 3, 0>;

}  // namespace attention
