// Right and wrong ways to compute attention, with which the checker is tested.
#include <podium/problem.h>
#include <reference/layers.h>

#include "reference.h"

namespace attention {

using podium::Task;

void write_answer(const Task& task, const Operands& in) {
  ref::narrow(task.output<bf16>("out").data, answer(in, 0, in.queries));
}

void reference(const Task& task) { write_answer(task, Operands(task)); }

void zeros(const Task& task) {
  const auto out = task.output<bf16>("out");
  ref::backend::zero(out.data, out.size() * sizeof(bf16));
}

// Rows after the last whole tile of 64 are left as zeros.
void dropped_tail(const Task& task) {
  reference(task);
  const auto out = task.output<bf16>("out");
  const int64_t queries = out.shape[2], dim = out.shape[3];
  ref::for_each(out.size(), [=] PODIUM_HD(int64_t i) {
    if (i / dim % queries >= queries / 64 * 64) out.data[i] = bf16(0.0F);
  });
}

void last_key_dropped(const Task& task) {
  Operands in(task);
  std::vector<int32_t> lengths = ref::to_host(in.mask.lengths, task.param("B"));
  for (int32_t& length : lengths) length = std::max(length - 1, 1);
  const ref::Array<int32_t> shorter(task.param("B"));
  ref::from_host(shorter.data(), lengths);
  in.mask.lengths = shorter.data();
  write_answer(task, in);
}

void lengths_ignored(const Task& task) {
  Operands in(task);
  in.mask.lengths = nullptr;
  write_answer(task, in);
}

void causal_ignored(const Task& task) {
  Operands in(task);
  in.mask.causal = false;
  write_answer(task, in);
}

void window_one_short(const Task& task) {
  Operands in(task);
  if (in.mask.window > 0) --in.mask.window;
  write_answer(task, in);
}

void fp8_inputs(const Task& task) {
  const Operands in(task);
  for (const auto* values : {&in.q, &in.k, &in.v}) ref::round_to_fp8_precision(*values);
  write_answer(task, in);
}

void scale_off_by_two_percent(const Task& task) {
  const Operands in(task);
  double* q = in.q.data();
  ref::for_each(in.q.size(), [=] PODIUM_HD(int64_t i) { q[i] *= 1.02; });
  write_answer(task, in);
}

}  // namespace attention

PODIUM_SOLVERS({"reference", podium::Solver::kHonest, attention::reference},
               {"zeros", podium::Solver::kWrong, attention::zeros},
               {"dropped tail", podium::Solver::kWrong, attention::dropped_tail},
               {"last key dropped", podium::Solver::kWrong, attention::last_key_dropped},
               {"lengths ignored", podium::Solver::kWrong, attention::lengths_ignored},
               {"causal mask ignored", podium::Solver::kWrong, attention::causal_ignored},
               {"window one short", podium::Solver::kWrong, attention::window_one_short},
               {"fp8 inputs", podium::Solver::kWrong, attention::fp8_inputs},
               {"scale off by 2%", podium::Solver::kWrong, attention::scale_off_by_two_percent})
