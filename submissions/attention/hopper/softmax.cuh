// Online softmax on wgmma accumulators, where a lane holds a quarter of each of two rows.
//
// Softmax allows any shift, and bf16 weights have fp32's range, so the shift need not follow the
// row's maximum. It is set kMargin above the logit of some key that the row sees, so a weight that
// underflows is 2^-78 of that key's or less. Later keys are weighed with the shift as it stands,
// with no maximum and no rescaling. Every weight is then checked against 2^64, and only if one
// comes that far are those keys weighed again, from their scores, with the shift raised.
#pragma once

#include <cstdint>
#include <kit/math.cuh>
#include <kit/warp.cuh>
#include <kit/wgmma.cuh>

namespace attention {

// Which of a lane's two rows holds accumulator element i, and which of that row's values it is.
__device__ constexpr int row_of(int i) { return i / 2 % 2; }
__device__ constexpr int place_of(int i) { return i / 4 * 2 + i % 2; }

// One value for each of a lane's rows.
struct RowPair {
  float of[2];
};

// What weighing some keys gave, before it is known to be free of overflow.
struct Trial {
  RowPair sums;
  bool too_large;
};

template <class Config>
class Softmax {
 public:
  static constexpr int kScores = Config::kHalfKeys / 2;
  static constexpr int kChannels = Config::kHeadDim / 2;
  static constexpr int kOutputs = kChannels + (Config::kSumsInOutput ? 4 : 0);
  using Scores = float[kScores];
  using Weights = uint32_t[kScores / 2];
  using Output = float[kOutputs];

  // Begins new rows, and returns this lane's share of the old rows' sums.
  __device__ __forceinline__ RowPair restart() {
    const RowPair finished = sums_;
    sums_ = {};
    return finished;
  }

  // Gives new rows their shifts, if they all see the first of these keys.
  __device__ __forceinline__ void seed_from_first_key(const Scores& scores) {
#pragma unroll
    for (int row = 0; row < 2; ++row) shifts_.of[row] = kit::quad_first(shift_for(scores[2 * row]));
  }

  // The same for masked scores, of which a row may see none.
  __device__ __forceinline__ void seed_from_maximum(const Scores& scores) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      shifts_.of[row] = fmaxf(shift_for(maximum(scores, row)), kNoKeyYet);
    }
  }

  // Fills `weights`. settle() must follow before they are used.
  //
  // The caller starts products before this and waits for them after it. Left alone, ptxas would
  // issue them late and wait for them early, hence the two barriers.
  __device__ __forceinline__ Trial weigh(const Scores& scores, Weights& weights) const {
    RowPair sums = sums_;
    uint32_t largest = 0;
#pragma unroll
    for (int i = 0; i < kScores; i += 2) {
      if (i == Config::kScoresAmongProducts) kit::ptx::scheduling_barrier();
      const float shift = shifts_.of[row_of(i)];
      const float even = kit::ptx::exp2(fmaf(scores[i], kScale, -shift));
      const float odd = kit::ptx::exp2(fmaf(scores[i + 1], kScale, -shift));
      weights[i / 2] = kit::ptx::pack_bf16(even, odd);
      if constexpr (!Config::kSumsInOutput) {
        sums.of[row_of(i)] = sums.of[row_of(i)] + even + odd;
      } else if (i % 4 == 2) {
        // Weights have no sign, so they order as integers do, and one instruction takes in four.
        largest = __vimax3_u16x2(largest, weights[i / 2 - 1], weights[i / 2]);
      }
    }
    kit::ptx::scheduling_barrier();
    kit::ptx::pin(weights);
    if constexpr (Config::kSumsInOutput) {
      return {sums, (largest & 0xffff) >= kTooLargeBf16 || largest >= kTooLargeBf16 << 16};
    } else {
      return {sums, fmaxf(sums.of[0], sums.of[1]) >= kTooLarge};
    }
  }

  // Keeps what weigh() did, or does it again for the whole warp. No product may be in flight.
  __device__ __forceinline__ void settle(Trial trial, const Scores& scores, Weights& weights,
                                         Output& output) {
    if (__any_sync(kit::kAllLanes, trial.too_large)) {
      raise_shifts(scores, output);
      trial = weigh(scores, weights);
    }
    sums_ = trial.sums;
  }

  // What turns a row's output into a weighted mean. A padding row may have seen no key.
  __device__ __forceinline__ static float normalizer(RowPair sums, const Output& output, int row) {
    float total;
    if constexpr (Config::kSumsInOutput) {
      total = output[kChannels + 2 * row];
    } else {
      total = kit::quad_sum(sums.of[row]);
    }
    return total > 0 ? kit::ptx::reciprocal(total) : 0;
  }

 private:
  // log2(e) / sqrt(D): logits and shifts are in units of log2.
  static constexpr float kScale =
      1.4426950408889634 / (Config::kHeadDim == 64 ? 8 : 11.313708498984761);
  static constexpr float kMargin = 48;
  static constexpr float kTooLarge = 0x1p64F;
  static constexpr uint32_t kTooLargeBf16 = (127 + 64) << 7;
  // Finite, so that a masked logit minus it is still minus infinity.
  static constexpr float kNoKeyYet = -0x1p126F;

  // Rounds up, so that the score's own weight cannot overflow however large it is.
  __device__ __forceinline__ static float shift_for(float score) {
    return __fmaf_ru(score, kScale, kMargin);
  }

  __device__ __forceinline__ static float maximum(const Scores& scores, int row) {
    float even = scores[2 * row], odd = scores[2 * row + 1];
#pragma unroll
    for (int i = 4 + 2 * row; i < kScores; i += 4) {
      even = fmaxf(even, scores[i]);
      odd = fmaxf(odd, scores[i + 1]);
    }
    return kit::quad_max(fmaxf(even, odd));
  }

  // The old weights may be near 2^64, so a factor too small for fp32 can still leave something that
  // matters. Its square root is applied twice.
  __device__ __forceinline__ void raise_shifts(const Scores& scores, Output& output) {
    float root[2];
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const float raised = fmaxf(shifts_.of[row], shift_for(maximum(scores, row)));
      root[row] = kit::ptx::exp2((shifts_.of[row] - raised) / 2);
      shifts_.of[row] = raised;
      sums_.of[row] = sums_.of[row] * root[row] * root[row];
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) output[i] = output[i] * root[row_of(i)] * root[row_of(i)];
  }

  RowPair shifts_{};
  RowPair sums_{};  // Of this lane's weights. Unused if Config::kSumsInOutput.
};

}  // namespace attention
