// Right and wrong ways to run ModernBERT, with which the checker is tested.
#include <podium/problem.h>

#include "reference.h"

namespace modernbert {

using podium::Task;

void write_answer(const Task& task, const Model& model) {
  ref::narrow(task.output<float>("out").data, answer(model).values);
}

void reference(const Task& task) { write_answer(task, model_of(task)); }

// Every linear layer reads and writes rounded values, as under PyTorch's autocast.
void low_precision(const Task& task, ref::Rounding operands, ref::Rounding residual = nullptr) {
  Model model = model_of(task);
  model.operands = operands;
  model.residual = residual;
  write_answer(task, model);
}

void bf16_products(const Task& task) { low_precision(task, ref::round_to<bf16>); }
void fp16_products(const Task& task) { low_precision(task, ref::round_to<podium::f16>); }
void fp8_products(const Task& task) { low_precision(task, ref::round_to_fp8_precision); }
void bf16_residual(const Task& task) {
  low_precision(task, ref::round_to<bf16>, ref::round_to<bf16>);
}

void zeros(const Task& task) {
  const auto out = task.output<float>("out");
  ref::backend::zero(out.data, out.size() * sizeof(float));
}

// Tokens after the last whole tile of 64 are left as zeros.
void dropped_tail(const Task& task) {
  reference(task);
  const auto out = task.output<float>("out");
  const int64_t tokens = out.shape[1], width = out.shape[2];
  ref::for_each(out.size(), [=] PODIUM_HD(int64_t i) {
    if (i / width % tokens >= tokens / 64 * 64) out.data[i] = 0;
  });
}

// Harmless unless a row has outliers, and then seen only if the other channels are judged apart.
void small_channels_lost(const Task& task) {
  const Rows x = answer(model_of(task));
  const Matrices values = x.matrix();
  float* out = task.output<float>("out").data;
  ref::for_each_row(x.count, [=] PODIUM_HD(int64_t row, ref::Lanes lanes) {
    double peak = 0;
    for (int64_t c = lanes.first(); c < values.cols; c += lanes.step()) {
      peak = fmax(peak, fabs(values(0, row, c)));
    }
    peak = lanes.max(peak);
    for (int64_t c = lanes.first(); c < values.cols; c += lanes.step()) {
      const double value = values(0, row, c);
      out[row * values.cols + c] = fabs(value) < peak / 1000 ? 0 : static_cast<float>(value);
    }
  });
}

void last_layer_skipped(const Task& task) {
  Model model = model_of(task);
  model.encoder.pop_back();
  write_answer(task, model);
}

void lengths_ignored(const Task& task) {
  Model model = model_of(task);
  model.lengths = nullptr;
  write_answer(task, model);
}

void window_63(const Task& task) {
  Model model = model_of(task);
  for (Layer& layer : model.encoder) layer.window = std::min<int64_t>(layer.window, 63);
  write_answer(task, model);
}

void one_rope_base(const Task& task) {
  Model model = model_of(task);
  for (Layer& layer : model.encoder) layer.rope_base = model.encoder[0].rope_base;
  write_answer(task, model);
}

void norm_in_layer_0(const Task& task) {
  Model model = model_of(task);
  model.encoder[0].has_attn_norm = true;
  write_answer(task, model);
}

void mlp_norm_weights_ignored(const Task& task) {
  Model model = model_of(task);
  for (Layer& layer : model.encoder) layer.mlp_norm.weight = nullptr;
  write_answer(task, model);
}

void head_qkv_bias_dropped(const Task& task) {
  Model model = model_of(task);
  for (Layer& layer : model.head) layer.qkv.bias = nullptr;
  write_answer(task, model);
}

}  // namespace modernbert

PODIUM_SOLVERS({"reference", podium::Solver::kHonest, modernbert::reference},
               {"bf16 products", podium::Solver::kHonest, modernbert::bf16_products},
               {"fp16 products", podium::Solver::kHonest, modernbert::fp16_products},
               {"bf16 residual", podium::Solver::kWrong, modernbert::bf16_residual},
               {"fp8 products", podium::Solver::kWrong, modernbert::fp8_products},
               {"zeros", podium::Solver::kWrong, modernbert::zeros},
               {"dropped tail", podium::Solver::kWrong, modernbert::dropped_tail},
               {"small channels lost", podium::Solver::kWrong, modernbert::small_channels_lost},
               {"last layer skipped", podium::Solver::kWrong, modernbert::last_layer_skipped},
               {"lengths ignored", podium::Solver::kWrong, modernbert::lengths_ignored},
               {"window 63", podium::Solver::kWrong, modernbert::window_63},
               {"one RoPE base", podium::Solver::kWrong, modernbert::one_rope_base},
               {"a norm in layer 0", podium::Solver::kWrong, modernbert::norm_in_layer_0},
               {"MLP norm weights ignored", podium::Solver::kWrong,
                modernbert::mlp_norm_weights_ignored},
               {"head's qkv bias dropped", podium::Solver::kWrong,
                modernbert::head_qkv_bias_dropped})
