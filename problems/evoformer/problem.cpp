// The evoformer problem's generator and checker.
#include <podium/problem.h>
#include <reference/compare.h>
#include <reference/random.h>

#include "reference.h"

namespace evoformer {

void make_weights(const podium::Task& task) {
  constexpr float kBiasDeviation = 0.1F;
  for (const std::string name : {"msa_norm", "opm_norm", "tri_norm", "tri_norm_out"}) {
    ref::fill_normal<float>(task, name, 0.1F, 1);
    ref::fill_normal<float>(task, name + "_bias", kBiasDeviation);
  }
  const auto fill_matrix = [&](const std::string& name) {
    ref::fill_normal<float>(task, name,
                            1 / std::sqrt(static_cast<float>(task.tensor<float>(name).shape[1])));
  };
  for (const char* name : {"q", "k", "v"}) fill_matrix(name);
  for (const std::string name :
       {"msa_out", "a", "b", "opm_out", "pa", "ga", "pb", "gb", "tri_out", "gate_out"}) {
    fill_matrix(name);
    ref::fill_normal<float>(task, name + "_bias", kBiasDeviation);
  }
}

enum Values { kNormal, kOffset, kRowScales };

// Multiplies each row by a power of two from 2^-10 to 2^6, or by zero. Epsilon matters in small
// rows.
void scale_rows(const podium::Task& task) {
  const auto msa = task.tensor<float>("msa");
  const ref::Random random(task, "scales");
  ref::for_each(msa.size(), [=] PODIUM_HD(int64_t i) {
    const uint32_t steps = random.below(i / msa.shape[3], 18);
    msa.data[i] *= steps == 0 ? 0 : 0x1p-11F * static_cast<float>(1U << steps);
  });
}

void make_inputs(const podium::Task& task) {
  const int values = task.choice("values", {"normal", "offset", "row_scales"});
  // Half of the variance is shared by the sequences: step 2 would average the rest away.
  const auto msa = task.tensor<float>("msa");
  const Rows common(msa.shape[0] * msa.shape[2], msa.shape[3]);
  const ref::Random shared(task, "shared"), own(task, "msa");
  double* profile = common.data();
  ref::for_each(common.values.size(), [=] PODIUM_HD(int64_t i) { profile[i] = shared.normal(i); });
  const float offset = values == kOffset ? 1000 : 0;
  ref::for_each(msa.size(), [=] PODIUM_HD(int64_t i) {
    const int64_t at = i / msa.strides[0] * msa.strides[1] + i % msa.strides[1];
    msa.data[i] = offset + 0.70710678F * (static_cast<float>(profile[at]) + own.normal(i));
  });
  ref::fill_normal<float>(task, "pair");
  if (values == kRowScales) scale_rows(task);
}

// Judges output minus input in NAME_new[item]. `answer` holds the new values of the rows in `major`
// by `minor`; the other rows need only be finite.
podium::Finding compare(const podium::Task& task, const std::string& name, int64_t item,
                        const Rows& answer, Range major, Range minor) {
  const auto input = task.input<float>(name);
  const float *before = &input(item), *after = &task.input<float>(name + "_new")(item);
  const int64_t residues = input.shape[2];
  const Matrices expected = answer.matrix();
  return ref::compare_rows(
      input.shape[1] * residues, expected.cols, task.tolerance("update_l2"),
      [=] PODIUM_HD(int64_t row, int64_t col) {
        const int64_t i = row / residues, j = row % residues;
        const double old = before[row * expected.cols + col],
                     found = after[row * expected.cols + col] - old;
        if (!major.holds(i) || !minor.holds(j)) return ref::Pair{found, found};
        return ref::Pair{found,
                         expected(0, (i - major.first) * minor.count + j - minor.first, col) - old};
      },
      [=](int64_t row, int64_t col) {
        return ref::subscript("(" + name + "_new - " + name + ")",
                              {item, row / residues, row % residues, col});
      });
}

podium::Finding check_item(const podium::Task& task, const Block& block, int64_t item) {
  const Range sequences{0, block.depth}, residues{0, block.residues};
  const Rows msa = attend(block, &task.input<float>("msa")(item), sequences);
  const Rows pair = update_pair(block, msa, &task.input<float>("pair")(item), residues, residues);
  return podium::worse(compare(task, "msa", item, msa, sequences, residues),
                       compare(task, "pair", item, pair, residues, residues));
}

// Checks a few sequences and one tile of the pair. Any tile depends on step 1 in every sequence, so
// it is computed from the entry's own msa_new.
podium::Finding sample_item(const podium::Task& task, const Block& block, int64_t item) {
  constexpr int64_t kSequences = 4, kTile = 16;
  const auto pick = [&](const char* stream, int64_t wanted, int64_t size) {
    const int64_t count = std::min(wanted, size);
    return Range{ref::Random(task, stream).below(item, static_cast<uint32_t>(size - count + 1)),
                 count};
  };
  const Range sequences = pick("sequences", kSequences, block.depth);
  const Range i = pick("rows", kTile, block.residues), j = pick("columns", kTile, block.residues);

  podium::Finding finding =
      compare(task, "msa", item, attend(block, &task.input<float>("msa")(item), sequences),
              sequences, {0, block.residues});
  finding.sampled = true;
  if (!finding.passed()) return finding;  // msa_new may not be finite.
  const Rows msa(&task.input<float>("msa_new")(item), block.depth * block.residues,
                 block.msa_width);
  const Rows pair = update_pair(block, msa, &task.input<float>("pair")(item), i, j);
  return podium::worse(finding, compare(task, "pair", item, pair, i, j));
}

podium::Finding check(const podium::Task& task) {
  const Block block = block_of(task);
  const auto judge = task.may_sample() ? sample_item : check_item;
  podium::Finding finding = judge(task, block, 0);
  for (int item = 1; item < task.param("B"); ++item)
    finding = podium::worse(finding, judge(task, block, item));
  return finding;
}

}  // namespace evoformer

PODIUM_PROBLEM(evoformer::make_weights, evoformer::make_inputs, evoformer::check)
