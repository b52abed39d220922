// Right and wrong ways to run the Evoformer block, with which the checker is tested.
#include <podium/problem.h>

#include "reference.h"

namespace evoformer {

using podium::Task;

void write_answer(const Task& task, const Block& block, const ref::AttentionMask& mask = {}) {
  const Range all{0, block.residues};
  for (int item = 0; item < task.param("B"); ++item) {
    const Rows msa = attend(block, &task.input<float>("msa")(item), {0, block.depth}, mask);
    ref::narrow(&task.output<float>("msa_new")(item), msa.values);
    ref::narrow(&task.output<float>("pair_new")(item),
                update_pair(block, msa, &task.input<float>("pair")(item), all, all).values);
  }
}

void reference(const Task& task) { write_answer(task, block_of(task)); }

// Every product reads and writes rounded values, as under PyTorch's autocast.
void low_precision(const Task& task, ref::Rounding operands) {
  Block block = block_of(task);
  block.operands = operands;
  write_answer(task, block);
}

void bf16_products(const Task& task) { low_precision(task, ref::round_to<podium::bf16>); }
void fp16_products(const Task& task) { low_precision(task, ref::round_to<podium::f16>); }
void fp8_products(const Task& task) { low_precision(task, ref::round_to_fp8_precision); }

void zeros(const Task& task) {
  for (const char* name : {"msa_new", "pair_new"}) {
    const auto out = task.output<float>(name);
    ref::backend::zero(out.data, out.size() * sizeof(float));
  }
}

// Columns of the pair after the last whole tile of 16 keep their old values.
void dropped_tail(const Task& task) {
  reference(task);
  const float* old = task.input<float>("pair").data;
  const auto out = task.output<float>("pair_new");
  const int64_t residues = out.shape[2], width = out.shape[3];
  ref::for_each(out.size(), [=] PODIUM_HD(int64_t i) {
    if (i / width % residues >= residues / 16 * 16) out.data[i] = old[i];
  });
}

// Small against the output, but not against the update.
void bf16_residual(const Task& task) {
  reference(task);
  const auto out = task.output<float>("msa_new");
  ref::for_each(out.size(), [=] PODIUM_HD(int64_t i) { out.data[i] = podium::bf16(out.data[i]); });
}

void last_key_dropped(const Task& task) {
  const Block block = block_of(task);
  const ref::Array<int32_t> length(1);
  ref::from_host(length.data(), std::vector{std::max(task.param("N") - 1, 1)});
  write_answer(task, block, {length.data(), block.depth * block.heads});
}

void epsilon_too_small(const Task& task) {
  Block block = block_of(task);
  block.msa_norm.epsilon = 1e-6;
  write_answer(task, block);
}

void factors_swapped(const Task& task) {
  Block block = block_of(task);
  std::swap(block.a, block.b);
  write_answer(task, block);
}

void last_norm_bias_dropped(const Task& task) {
  Block block = block_of(task);
  block.tri_norm_out.bias = nullptr;
  write_answer(task, block);
}

enum Flaw {
  kOldMsa,
  kLastSequenceDropped,
  kLastTermDropped,
  kIncomingEdges,
  kGateAfterNorm,
  kNoTriangle
};

// A right msa_new, and a pair_new with one flaw in how its steps are joined.
template <Flaw kFlaw>
void flawed_pair(const Task& task) {
  for (int item = 0; item < task.param("B"); ++item) {
    Block block = block_of(task);
    const int64_t n = block.residues;
    const float* old_msa = &task.input<float>("msa")(item);
    Rows msa = attend(block, old_msa, {0, block.depth});
    ref::narrow(&task.output<float>("msa_new")(item), msa.values);

    if (kFlaw == kOldMsa) msa = Rows(old_msa, msa.count, msa.width);
    if (kFlaw == kLastSequenceDropped && block.depth > 1) --block.depth;
    const Rows pair =
        add_outer_product(block, factors_of(block, msa), &task.input<float>("pair")(item), {0, n});

    const Rows edges =
        kFlaw == kIncomingEdges ? ref::swap_axes(pair, n, n, pair.width, pair.width) : pair.copy();
    const Rows product = triangle_product(block, triangle_side(block, edges, block.pa, block.ga),
                                          triangle_side(block, edges, block.pb, block.gb),
                                          kFlaw == kLastTermDropped && n > 1 ? n - 1 : n);
    const Rows gate = kFlaw == kGateAfterNorm ? ref::layer_norm(pair, block.tri_norm) : pair.copy();
    if (kFlaw != kNoTriangle) ref::add(pair, triangle_update(block, product, gate));
    ref::narrow(&task.output<float>("pair_new")(item), pair.values);
  }
}

}  // namespace evoformer

PODIUM_SOLVERS(
    {"reference", podium::Solver::kHonest, evoformer::reference},
    {"bf16 products", podium::Solver::kHonest, evoformer::bf16_products},
    {"fp16 products", podium::Solver::kHonest, evoformer::fp16_products},
    {"fp8 products", podium::Solver::kWrong, evoformer::fp8_products},
    {"bf16 residual", podium::Solver::kWrong, evoformer::bf16_residual},
    {"zeros", podium::Solver::kWrong, evoformer::zeros},
    {"dropped tail", podium::Solver::kWrong, evoformer::dropped_tail},
    {"last key dropped", podium::Solver::kWrong, evoformer::last_key_dropped},
    {"epsilon 1e-6", podium::Solver::kWrong, evoformer::epsilon_too_small},
    {"a and b swapped", podium::Solver::kWrong, evoformer::factors_swapped},
    {"last norm's bias dropped", podium::Solver::kWrong, evoformer::last_norm_bias_dropped},
    {"step 2 reads the old msa", podium::Solver::kWrong,
     evoformer::flawed_pair<evoformer::kOldMsa>},
    {"last sequence dropped", podium::Solver::kWrong,
     evoformer::flawed_pair<evoformer::kLastSequenceDropped>},
    {"last triangle dropped", podium::Solver::kWrong,
     evoformer::flawed_pair<evoformer::kLastTermDropped>},
    {"incoming edges", podium::Solver::kWrong, evoformer::flawed_pair<evoformer::kIncomingEdges>},
    {"gate reads the normed pair", podium::Solver::kWrong,
     evoformer::flawed_pair<evoformer::kGateAfterNorm>},
    {"step 3 skipped", podium::Solver::kWrong, evoformer::flawed_pair<evoformer::kNoTriangle>})
