// The attention problem's generator and checker.
#include <podium/problem.h>
#include <reference/compare.h>
#include <reference/random.h>

#include "reference.h"

namespace attention {

enum Values { kNormal, kLargeLogits, kClimbingLogits, kNegativeLogits };

// Adds start + rise j / M to the logit of key j, by way of channel 0 of q and k.
void tilt_logits(const podium::Task& task, float start, float rise) {
  constexpr float kQueryChannel = 16;
  const auto q = task.tensor<bf16>("q"), k = task.tensor<bf16>("k");
  const int64_t keys = k.shape[2], dim = k.shape[3];
  const float per_logit = std::sqrt(static_cast<float>(dim)) / kQueryChannel;
  ref::for_each(q.size() / dim,
                [=] PODIUM_HD(int64_t row) { q.data[row * dim] = bf16(kQueryChannel); });
  ref::for_each(k.size() / dim, [=] PODIUM_HD(int64_t row) {
    const float position = static_cast<float>(row % keys) / static_cast<float>(keys);
    k.data[row * dim] = bf16((start + rise * position) * per_logit);
  });
}

void make_inputs(const podium::Task& task) {
  const int values =
      task.choice("values", {"normal", "large_logits", "climbing_logits", "negative_logits"});
  ref::fill_normal<bf16>(task, "q", values == kLargeLogits ? 30 : 1);
  ref::fill_normal<bf16>(task, "k");
  ref::fill_normal<bf16>(task, "v");
  if (values == kClimbingLogits) tilt_logits(task, -100, 300);
  if (values == kNegativeLogits) tilt_logits(task, -200, 0);

  const int keys = task.param("M"), shortest = static_cast<int>(task.number("shortest"));
  ref::from_host(task.tensor<int32_t>("lengths").data,
                 ref::ragged_lengths(ref::Random(task, "lengths"), task.param("B"),
                                     task.param<bool>("ragged") ? shortest : keys, keys));
}

podium::Finding check(const podium::Task& task) {
  constexpr int64_t kSampledQueries = 32;
  const Operands in(task);
  const int64_t count = task.may_sample() ? std::min(kSampledQueries, in.queries) : in.queries;
  const int64_t first =
      ref::Random(task, "sample").below(0, static_cast<uint32_t>(in.queries - count + 1));
  const ref::Array<double> storage = answer(in, first, count);

  const double* expected = storage.data();
  const bf16* out = task.input<bf16>("out").data;
  const int32_t* lengths = in.mask.lengths;
  const int64_t heads = task.param("H"), queries = in.queries, dim = in.dim;
  const bool padded = in.queries == in.keys;
  podium::Finding finding = ref::compare_rows(
      in.heads * count, dim, task.tolerance("row_l2"),
      [=] PODIUM_HD(int64_t row, int64_t col) {
        const int64_t head = row / count, query = first + row % count;
        const double found = out[(head * queries + query) * dim + col];
        const bool free_row = padded && query >= lengths[head / heads];
        return ref::Pair{found, free_row ? found : expected[row * dim + col]};
      },
      [=](int64_t row, int64_t col) {
        const int64_t head = row / count;
        return ref::subscript("out", {head / heads, head % heads, first + row % count, col});
      });
  finding.sampled = count < in.queries;
  return finding;
}

}  // namespace attention

PODIUM_PROBLEM(podium::no_weights, attention::make_inputs, attention::check)
