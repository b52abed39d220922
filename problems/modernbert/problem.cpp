// The modernbert problem's generator and checker.
#include <podium/problem.h>
#include <reference/compare.h>
#include <reference/random.h>

#include "reference.h"

namespace modernbert {

constexpr int64_t kPositiveOutlier = 7, kNegativeOutlier = 100;

PODIUM_HD inline bool is_outlier(int64_t channel) {
  return channel == kPositiveOutlier || channel == kNegativeOutlier;
}

bool has_outliers(const podium::Task& task) {
  return task.choice("weights", {"normal", "outliers"}) == 1;
}

float inverse_root(int64_t size) { return 1 / std::sqrt(static_cast<float>(size)); }

// Puts 2e4 to 3e4 in one channel of the residual stream and its negative in another, so that a
// row's mean stays small. The layers' norm weights undo the squashing of the other channels, as a
// trained model's do: otherwise no layer would matter.
void plant_outliers(const podium::Task& task) {
  constexpr float kGain = 1e4F, kLeast = 2 * kGain;
  const auto embedding = task.tensor<bf16>("embedding");
  const int64_t width = embedding.shape[1];
  const float deviation = inverse_root(width), share = inverse_root(width / 2);
  const ref::Random random(task, "outliers");
  ref::for_each(embedding.shape[0], [=] PODIUM_HD(int64_t id) {
    const bf16 value((2 + 1.25F * random.uniform(id)) * deviation);
    embedding(id, kPositiveOutlier) = embedding(id, kNegativeOutlier) = value;
  });
  float* gains = task.tensor<float>("embedding_norm").data;
  ref::from_host(gains + kPositiveOutlier, std::vector{kGain});
  ref::from_host(gains + kNegativeOutlier, std::vector{-kGain});

  for (const char* name : {"attn_norm", "mlp_norm"}) {
    const auto norm = task.tensor<float>(name);
    ref::for_each(norm.size(), [=] PODIUM_HD(int64_t i) {
      norm.data[i] *= is_outlier(i % width) ? share : kLeast * share;
    });
  }
  // Layer 0 has no norm to shrink the outliers before its projections.
  const auto qkv = task.tensor<bf16>("qkv");
  ref::for_each(3 * width * width, [=] PODIUM_HD(int64_t i) {
    if (is_outlier(i % width)) qkv.data[i] = bf16(qkv.data[i] / kLeast);
  });
}

void make_weights(const podium::Task& task) {
  const auto fill_matrix = [&](const char* name, float gain) {
    const auto matrix = task.tensor<bf16>(name);
    ref::fill_normal<bf16>(task, name, gain * inverse_root(matrix.shape[matrix.rank - 1]));
  };
  for (const char* name : {"embedding", "qkv", "mlp_in", "head_qkv", "head_mlp_in"}) {
    fill_matrix(name, 1);
  }
  for (const char* name : {"attn_out", "mlp_out", "head_attn_out", "head_mlp_out"}) {
    fill_matrix(name, 0.25F);
  }
  for (const char* name : {"embedding_norm", "attn_norm", "mlp_norm", "final_norm",
                           "head_attn_norm", "head_mlp_norm"}) {
    ref::fill_normal<float>(task, name, 0.1F, 1);
  }
  for (const char* name : {"attn_norm", "qkv", "attn_out", "mlp_norm", "mlp_in", "mlp_out"}) {
    ref::fill_normal<float>(task, std::string("head_") + name + "_bias", 0.2F);
  }
  if (has_outliers(task)) plant_outliers(task);
}

void make_inputs(const podium::Task& task) {
  const auto ids = task.tensor<int32_t>("ids");
  const auto vocabulary = task.param<uint32_t>("V");
  const bool repeated = task.choice("ids", {"random", "repeated"}) == 1;
  const ref::Random random(task, "ids");
  ref::for_each(ids.size(), [=] PODIUM_HD(int64_t i) {
    const uint32_t id = random.below(i, vocabulary);
    ids.data[i] = static_cast<int32_t>(repeated ? id % 2 * (vocabulary - 1) : id);
  });

  const int tokens = task.param("N"), shortest = static_cast<int>(task.number("shortest"));
  ref::from_host(task.tensor<int32_t>("lengths").data,
                 ref::ragged_lengths(ref::Random(task, "lengths"), task.param("B"),
                                     shortest > 0 ? shortest : tokens, tokens));
}

enum class Channels { kAll, kOrdinary, kOutliers };

// `answer` starts at sequence `first`. The sequences that it lacks need only be finite.
podium::Finding compare(const podium::Task& task, const Rows& answer, int64_t first,
                        Channels channels) {
  const float* out = task.input<float>("out").data;
  const int32_t* lengths = task.input<int32_t>("lengths").data;
  const int64_t tokens = task.param("N"), first_row = first * tokens;
  const Matrices expected = answer.matrix();
  return ref::compare_rows(
      task.param("B") * tokens, expected.cols, task.tolerance("token_l2"),
      [=] PODIUM_HD(int64_t row, int64_t col) {
        if (channels != Channels::kAll && is_outlier(col) != (channels == Channels::kOutliers)) {
          return ref::Pair{0, 0};
        }
        const double found = out[row * expected.cols + col];
        const bool judged = row >= first_row && row < first_row + expected.rows &&
                            row % tokens < lengths[row / tokens];
        return ref::Pair{found, judged ? expected(0, row - first_row, col) : found};
      },
      [=](int64_t row, int64_t col) {
        return ref::subscript("out", {row / tokens, row % tokens, col});
      });
}

podium::Finding check(const podium::Task& task) {
  Model model = model_of(task);
  const bool sampled = task.may_sample() && model.sequences > 1;
  int64_t first = 0;
  if (sampled) {
    first = ref::Random(task, "sample").below(0, static_cast<uint32_t>(model.sequences));
    model.sequences = 1;
    model.ids += first * model.tokens;
    model.lengths += first;
  }
  const Rows expected = answer(model);
  podium::Finding finding = has_outliers(task)
                                ? podium::worse(compare(task, expected, first, Channels::kOrdinary),
                                                compare(task, expected, first, Channels::kOutliers))
                                : compare(task, expected, first, Channels::kAll);
  finding.sampled = sampled;
  return finding;
}

}  // namespace modernbert

PODIUM_PROBLEM(modernbert::make_weights, modernbert::make_inputs, modernbert::check)
