// The parts of the tuned dual GEMM that need no GPU: its decoding, its index maps and its plans.
#include <gtest/gtest.h>
#include <nvfp4_dual_gemm/hopper/codes.h>
#include <nvfp4_dual_gemm/hopper/plan.h>
#include <podium/numeric.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <vector>

namespace dual_gemm {
namespace {

constexpr int kH100Multiprocessors = 132;

float code_value(uint32_t code) { return podium::e2m1x2{static_cast<uint8_t>(code % 16)}[0]; }

// What spread_codes makes of code 0 to 7 of a word.
float spread_value(uint32_t word, int position) {
  const uint32_t pair = spread_codes(word).of[position % 4];
  return podium::bit_cast<podium::f16>(static_cast<uint16_t>(pair >> position / 4 * 16));
}

RC_GTEST_PROP(Nvfp4Codes, EachCodeOfAWordSpreadsToItsValueWhateverItsNeighbours, ()) {
  const auto word = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<uint32_t>());
  for (int position = 0; position < 8; ++position) {
    RC_ASSERT(spread_value(word, position) * 0x1p14F == code_value(word >> 4 * position));
  }
}

TEST(Nvfp4Codes, EveryCodeTimesEveryLegalScaleIsExactInFp16) {
  for (uint8_t bits = 0; bits < 0x7f; ++bits) {
    const float scale = podium::e4m3{bits}, factor = podium::f16(scale * kScaleBoost);
    for (uint32_t code = 0; code < 16; ++code) {
      const float decoded = podium::f16(spread_value(code, 0) * factor);
      const float exact = code_value(code) * scale;
      EXPECT_EQ(decoded * decoded * kSumFactor, exact * exact) << code << " x " << scale;
    }
  }
}

TEST(Nvfp4Layout, ScaleWordsFollowThePublishedByteOffsets) {
  for (unsigned row = 0; row < 3 * kScaleBlockRows; ++row) {
    EXPECT_EQ(4 * scale_word(row), row % 32 * 16 + row % 128 / 32 * 4);
  }
}

// True if accesses of `bytes` each, by the lanes that shared memory serves together, never meet in
// a bank.
template <class OffsetOf>
bool free_of_conflicts(unsigned threads, unsigned bytes, OffsetOf offset_of) {
  const unsigned together = 128 / bytes;
  std::set<std::tuple<unsigned, unsigned>> used;
  for (unsigned thread = 0; thread < threads; ++thread) {
    used.emplace(thread / together, offset_of(thread) % 128 / bytes);
  }
  return used.size() == threads;
}

TEST(Nvfp4Layout, TheFirstStageTakesEachRowOnceWithNoBankConflict) {
  std::set<unsigned> rows;
  for (unsigned thread = 0; thread < kTileM; ++thread) rows.insert(first_stage_row(thread));
  EXPECT_EQ(rows.size(), size_t{kTileM});
  EXPECT_EQ(*rows.rbegin(), kTileM - 1U);

  EXPECT_TRUE(
      free_of_conflicts(kTileM, 4, [](unsigned t) { return 4 * scale_word(first_stage_row(t)); }));
  EXPECT_TRUE(free_of_conflicts(kTileM, 16, [](unsigned t) { return 16 * first_stage_row(t); }));
  for (unsigned chunk = 0; chunk < 8; ++chunk) {
    EXPECT_TRUE(free_of_conflicts(
        kTileM, 16, [=](unsigned t) { return swizzled_offset(first_stage_row(t), chunk); }));
  }
}

TEST(Nvfp4Layout, StagedResultsAreWrittenAndReadWithNoBankConflict) {
  for (unsigned warp = 0; warp < 4; ++warp) {
    EXPECT_TRUE(
        free_of_conflicts(32, 16, [=](unsigned lane) { return staged_offset(lane, warp); }));
  }
  EXPECT_TRUE(free_of_conflicts(128, 16, [](unsigned t) { return staged_offset(t / 4, t % 4); }));
}

TEST(Nvfp4Plan, EveryRankedShapeIsOneKernelOn128Multiprocessors) {
  for (const Shape& shape : {Shape{1, 256, 4096, 7168}, Shape{1, 512, 4096, 7168},
                             Shape{1, 256, 3072, 4096}, Shape{1, 512, 3072, 7168}}) {
    const Plan plan = choose_plan(shape, kH100Multiprocessors);
    EXPECT_EQ(plan.blocks, 128);
    EXPECT_TRUE(plan.shares_a);
  }
}

RC_GTEST_PROP(Nvfp4Plan, TilesCoverTheShapeAndOnlyResidentBlocksWaitForEachOther, ()) {
  const Shape shape{*rc::gen::inRange(1U, 4U), *rc::gen::inRange(1U, 1500U),
                    *rc::gen::inRange(1U, 6000U), kStageK * *rc::gen::inRange(1U, 40U)};
  const int multiprocessors = *rc::gen::element(16, 114, kH100Multiprocessors);
  const Plan plan = choose_plan(shape, multiprocessors);
  const unsigned tile_n = plan.consumers * kConsumerN;
  RC_ASSERT(plan.row_tiles * kTileM - shape.m < unsigned{kTileM});
  RC_ASSERT(plan.column_tiles * tile_n - shape.n < tile_n);
  RC_ASSERT(!plan.shares_a || plan.blocks <= multiprocessors);

  unsigned next_stage = 0;
  for (unsigned rank = 0; rank < plan.splits; ++rank) {
    const StageRange stages = stages_of(shape.k, rank, plan.splits);
    RC_ASSERT(stages.first == next_stage && stages.count > 0U);
    next_stage += stages.count;
  }
  RC_ASSERT(next_stage * kStageK == shape.k);
}

RC_GTEST_PROP(Nvfp4Plan, ARowOfBlocksDecodesEachPartAfterItsFirstStageOnce, ()) {
  constexpr unsigned kStageParts = kStagePanels * kPanelParts;
  const StageRange stages{*rc::gen::inRange(0U, 20U), *rc::gen::inRange(1U, 40U)};
  const unsigned column_tiles = *rc::gen::inRange(1U, 133U);
  std::vector<unsigned> found, expected;
  for (unsigned column_tile = 0; column_tile < column_tiles; ++column_tile) {
    for (unsigned decoder = 0; decoder < kDecoderWarps; ++decoder) {
      const PartRange share = share_of(stages, column_tile, column_tiles, decoder);
      for (unsigned part = share.first; part < share.end; part += share.step) found.push_back(part);
    }
  }
  for (unsigned part = kStageParts; part < stages.count * kStageParts; ++part) {
    expected.push_back(stages.first * kStageParts + part);
  }
  std::ranges::sort(found);
  RC_ASSERT(found == expected);
}

}  // namespace
}  // namespace dual_gemm
