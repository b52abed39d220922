// The role that computes: a warpgroup that takes 64 queries of each item through its keys.
//
// A tile of keys is handled as a low and a high half, which pass through three stages: scores (a
// product), weights (softmax) and output (a product). While one half is weighed, the tensor cores
// make the scores of the half after it and the output of the half before it. A step is two beats:
//
//                  scores           weights          output
//   first beat     low of t + 1     high of t        low of t
//   second beat    high of t + 1    low of t + 1     high of t
//
// Tile t + 1 may be the first of the next item, so the pipeline never drains.
#pragma once

#include <cmath>
#include <cstddef>
#include <kit/wgmma.cuh>

#include "shared.cuh"
#include "softmax.cuh"

namespace attention {

template <class Config>
class Consumer {
 public:
  // `warp` counts from the first consumer's first warp.
  __device__ __forceinline__ Consumer(Shared<Config>& shared, Band band, int warp)
      : shared_(shared), band_(band), warp_(warp) {}

  // Starts and ends with an item that has no keys. Its products read stale operands, and nothing
  // uses their results.
  __device__ __forceinline__ void run() {
    // ptxas 13.0 puts a needless wait in a kernel's first group (C7517), so that one is empty.
    ptx::wgmma_fence();
    ptx::wgmma_commit();
    ptx::wgmma_wait<0>();
    while (true) {
      any_step();
      if (keys_.empty()) return;
      if (key_ + kHalfKeys < seen_by_all_.begin) continue;
#pragma unroll 1
      while (key_ <= last_clear_step_) clear_step();
    }
  }

 private:
  using Rows = Softmax<Config>;
  using Step = typename Shared<Config>::Step;
  static constexpr int kWarpRows = 16, kGroupRows = 64, kLow = 0, kHigh = 1;
  static constexpr int kHalfKeys = Config::kHalfKeys;
  static constexpr int kChannelSlices = Config::kHeadDim / 16, kKeySlices = kHalfKeys / 16;

  // The main loop: a step within one item, in which every row sees every key that is weighed.
  __device__ __forceinline__ void clear_step() {
    await_operands();
    settle<kHigh>(beat<kHigh>());
    const Trial low = beat<kLow>();
    release_operands();
    settle<kLow>(low);
    key_ += Config::kTileKv;
  }

  __device__ __forceinline__ void any_step() {
    const bool ends_item = key_ + Config::kTileKv >= keys_.end;
    const bool high_is_seen = prepare<kHigh>();
    if (ends_item) take_item();
    await_operands();
    if (high_is_seen) {
      settle<kHigh>(beat<kHigh>());
    } else {
      beat_without_weights<kHigh>();
    }

    RowPair finished_sums{};
    key_ += Config::kTileKv;
    if (ends_item) {
      finished_sums = softmax_.restart();
      key_ = keys_.begin;
      seeded_ = false;
    }
    Trial low{};
    const bool low_is_seen = prepare<kLow>();
    if (low_is_seen) {
      low = beat<kLow>();
    } else {
      beat_without_weights<kLow>();
    }
    release_operands();
    // Settling may rescale the output for the new rows, so the old rows leave first.
    if (ends_item) write_output(finished_sums);
    if (low_is_seen) settle<kLow>(low);
  }

  __device__ __forceinline__ void take_item() {
    ptx::mbarrier_wait(shared_.queries_full[rows_.stage], rows_.parity);
    const Item& item = shared_.items[rows_.stage];
    keys_ = {kit::warp_uniform(item.keys.begin), kit::warp_uniform(item.keys.end)};
    first_row_ = kit::warp_uniform(item.rows.begin) + warp_ / kit::kWarpgroupWarps * kGroupRows;
    const Range rows{first_row_, first_row_ + kGroupRows};
    const int key_limit = first_row_ < kit::warp_uniform(item.rows.end) ? keys_.end : 0;
    seen_by_any_ = band_.seen_by_any(rows, key_limit);
    seen_by_all_ = band_.seen_by_all(rows, key_limit);
    last_clear_step_ = seen_by_all_.end - 3 * kHalfKeys;
#pragma unroll
    for (int slice = 0; slice < kChannelSlices; ++slice) {
      ptx::load_matrices(&queries_[4 * slice], row_stage_address(slice));
    }
  }

  // Readies a half's scores for weighing. False if no row of the warpgroup sees any of them.
  template <int kHalf>
  __device__ __forceinline__ bool prepare() {
    const int key = key_ + kHalf * kHalfKeys;
    if (key >= seen_by_any_.end || key + kHalfKeys <= seen_by_any_.begin) return false;
    if (key < seen_by_all_.begin || key + kHalfKeys > seen_by_all_.end) {
      mask(scores_[kHalf], key);
      if (!seeded_) softmax_.seed_from_maximum(scores_[kHalf]);
    } else if (!seeded_) {
      softmax_.seed_from_first_key(scores_[kHalf]);
    }
    seeded_ = true;
    return true;
  }

  __device__ __forceinline__ void mask(typename Rows::Scores& scores, int key) const {
    const int lane = kit::lane_index();
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const int query = first_row_ + warp_ % kit::kWarpgroupWarps * kWarpRows + lane / 4 + 8 * row;
      const Range seen = band_.seen_by_all({query, query + 1}, keys_.end);
      const uint32_t visible = held_columns_in({seen.begin - key, seen.end - key}, lane % 4);
#pragma unroll
      for (int i = 0; i < Rows::kScores; ++i) {
        if (row_of(i) == row && (visible & 1U << place_of(i)) == 0) scores[i] = -INFINITY;
      }
    }
  }

  // Weighs one half under the other half's products.
  template <int kHalf>
  __device__ __forceinline__ Trial beat() {
    start_products<1 - kHalf>();
    const Trial trial = softmax_.weigh(scores_[kHalf], weights_[kHalf]);
    await_products<1 - kHalf>();
    return trial;
  }

  template <int kHalf>
  __device__ __forceinline__ void beat_without_weights() {
    start_products<1 - kHalf>();
#pragma unroll
    for (int i = 0; i < Rows::kScores / 2; ++i) weights_[kHalf][i] = 0;
    await_products<1 - kHalf>();
  }

  template <int kHalf>
  __device__ __forceinline__ void settle(Trial trial) {
    softmax_.settle(trial, scores_[kHalf], weights_[kHalf], output_);
  }

  template <int kHalf>
  __device__ __forceinline__ void start_products() {
    ptx::pin(queries_);
    ptx::pin(scores_[kHalf]);
    ptx::pin(weights_[kHalf]);
    ptx::pin(output_);
    ptx::wgmma_fence();
#pragma unroll
    for (int slice = 0; slice < kChannelSlices; ++slice) {
      ptx::wgmma<kit::Contiguous::kInner>(scores_[kHalf], &queries_[4 * slice],
                                          keys_operand(kHalf * kHalfKeys, slice), slice > 0);
    }
#pragma unroll
    for (int slice = 0; slice < kKeySlices; ++slice) {
      ptx::wgmma<kit::Contiguous::kOuter>(output_, &weights_[kHalf][4 * slice],
                                          values_operand(kHalf * kKeySlices + slice),
                                          kHalf == kHigh || slice > 0 || has_output_);
    }
    ptx::wgmma_commit();
    has_output_ = true;
  }

  template <int kHalf>
  __device__ __forceinline__ void await_products() {
    ptx::wgmma_wait<0>();
    ptx::pin(scores_[kHalf]);
    ptx::pin(output_);
  }

  __device__ __forceinline__ kit::MatrixDescriptor keys_operand(int first_key, int slice) const {
    return shared_.steps[0]
        .k.columns_operand(first_key, slice)
        .advanced(step_.stage * sizeof(Step));
  }

  __device__ __forceinline__ kit::MatrixDescriptor values_operand(int slice) const {
    const auto& first = shared_.steps[0].v;
    if constexpr (Config::kSumsInOutput) {
      constexpr int kBytesToOnes = sizeof shared_.steps - offsetof(Step, v);
      return kit::MatrixDescriptor::swizzled(ptx::shared_address(&first), kBytesToOnes)
          .first_panel_advanced(step_.stage * sizeof(Step))
          .first_panel_advanced(slice * 16 * first.kRowBytes);
    } else {
      return first.rows_operand(slice).advanced(step_.stage * sizeof(Step));
    }
  }

  __device__ __forceinline__ void await_operands() {
    ptx::mbarrier_wait(shared_.step_full[step_.stage], step_.parity);
  }

  __device__ __forceinline__ void release_operands() {
    if (kit::lane_index() == 0) ptx::mbarrier_arrive(shared_.step_empty[step_.stage]);
    step_.advance();
  }

  __device__ __forceinline__ uint32_t row_stage_address(int slice) const {
    return shared_.rows[rows_.stage].fragment_address(warp_ * kWarpRows, slice);
  }

  // A warp overwrites only the rows whose queries it has just taken.
  __device__ __forceinline__ void write_output(RowPair sums) {
    const float normalizer[2] = {Rows::normalizer(sums, output_, 0),
                                 Rows::normalizer(sums, output_, 1)};
#pragma unroll
    for (int slice = 0; slice < kChannelSlices; ++slice) {
      uint32_t fragment[4];
#pragma unroll
      for (int pair = 0; pair < 4; ++pair) {
        const int i = 8 * slice + 2 * pair;
        fragment[pair] = ptx::pack_bf16(output_[i] * normalizer[row_of(i)],
                                        output_[i + 1] * normalizer[row_of(i)]);
      }
      ptx::store_matrices(row_stage_address(slice), fragment);
    }
    __syncwarp();
    if (kit::lane_index() == 0) ptx::mbarrier_arrive(shared_.output_full[rows_.stage]);
    rows_.advance();
    has_output_ = false;
  }

  Shared<Config>& shared_;
  const Band band_;
  const int warp_;
  kit::RingCursor<Config::kRowStages> rows_;
  kit::RingCursor<Config::kStepStages> step_;

  // The same in all four warps, which must reach the same wgmma instructions.
  Range keys_{};                         // The item's.
  Range seen_by_any_{}, seen_by_all_{};  // By the warpgroup's rows. Empty if those are padding.
  int first_row_ = 0;
  int key_ = 0;  // Where tile t starts.
  int last_clear_step_ = 0;
  int has_output_ = false, seeded_ = false;  // Flags; ptxas keeps ints in uniform registers.

  Rows softmax_;
  uint32_t queries_[4 * kChannelSlices];
  typename Rows::Scores scores_[2];
  typename Rows::Weights weights_[2];
  typename Rows::Output output_;
};

}  // namespace attention
