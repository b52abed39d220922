// The modernbert problem's answer, in fp64.
#pragma once

#include <podium/problem.h>
#include <reference/layers.h>

#include <vector>

namespace modernbert {

using podium::bf16;
using ref::Matrices;
using ref::Rows;
using Linear = ref::Linear<bf16>;

constexpr int64_t kHeadDim = 64;

// An encoder layer or a head layer: x += attention(norm(x)), then x += mlp(norm(x)).
struct Layer {
  bool has_attn_norm;
  ref::Norm attn_norm, mlp_norm;
  Linear qkv, attn_out, mlp_in, mlp_out;
  int64_t window;    // Negative: none.
  double rope_base;  // 0: no rotation.
  bool gated;        // GeGLU, or else ReLU.
};

// Where a case's inputs and weights are. Mutants change it.
struct Model {
  int64_t sequences, tokens, width;
  const int32_t *ids, *lengths;
  const bf16* embedding;
  ref::Norm embedding_norm, final_norm;
  std::vector<Layer> encoder, head;
  ref::Rounding operands = nullptr, residual = nullptr;
};

inline Layer encoder_layer(const podium::Task& task, int index) {
  const auto norm = [&](const char* name, int row) {
    return ref::Norm{&task.input<float>(name)(row), nullptr};
  };
  const auto linear = [&](const char* name) {
    const auto weight = task.input<bf16>(name);
    return Linear{&weight(index), nullptr, weight.shape[1]};
  };
  const bool global = index % 3 == 0;
  return {.has_attn_norm = index > 0,
          .attn_norm = index > 0 ? norm("attn_norm", index - 1) : ref::Norm{},
          .mlp_norm = norm("mlp_norm", index),
          .qkv = linear("qkv"),
          .attn_out = linear("attn_out"),
          .mlp_in = linear("mlp_in"),
          .mlp_out = linear("mlp_out"),
          .window = global ? -1 : 64,
          .rope_base = global ? 160000.0 : 10000.0,
          .gated = true};
}

inline Layer head_layer(const podium::Task& task, int index) {
  const auto floats = [&](const std::string& name) { return &task.input<float>(name)(index); };
  const auto norm = [&](const std::string& name) {
    return ref::Norm{floats(name), floats(name + "_bias")};
  };
  const auto linear = [&](const std::string& name) {
    const auto weight = task.input<bf16>(name);
    return Linear{&weight(index), floats(name + "_bias"), weight.shape[1]};
  };
  return {.has_attn_norm = true,
          .attn_norm = norm("head_attn_norm"),
          .mlp_norm = norm("head_mlp_norm"),
          .qkv = linear("head_qkv"),
          .attn_out = linear("head_attn_out"),
          .mlp_in = linear("head_mlp_in"),
          .mlp_out = linear("head_mlp_out"),
          .window = -1,
          .rope_base = 0,
          .gated = false};
}

inline Model model_of(const podium::Task& task) {
  Model model{.sequences = task.param("B"),
              .tokens = task.param("N"),
              .width = task.param("D"),
              .ids = task.input<int32_t>("ids").data,
              .lengths = task.input<int32_t>("lengths").data,
              .embedding = task.input<bf16>("embedding").data,
              .embedding_norm = {task.input<float>("embedding_norm").data, nullptr},
              .final_norm = {task.input<float>("final_norm").data, nullptr},
              .encoder = {},
              .head = {}};
  for (int i = 0; i < task.param("L"); ++i) model.encoder.push_back(encoder_layer(task, i));
  for (int i = 0; i < task.param("head_layers"); ++i) model.head.push_back(head_layer(task, i));
  return model;
}

inline Rows embed(const Model& model) {
  Rows x(model.sequences * model.tokens, model.width);
  double* to = x.data();
  const bf16* table = model.embedding;
  const int32_t* ids = model.ids;
  const int64_t width = model.width;
  ref::for_each(x.values.size(),
                [=] PODIUM_HD(int64_t i) { to[i] = table[ids[i / width] * width + i % width]; });
  return x;
}

// Rotates channels c and c + 32 of every head by position / base^(c / 32). x: [sequences tokens,
// D].
inline void rotate(const Rows& x, int64_t tokens, double base) {
  constexpr int64_t kHalf = kHeadDim / 2;
  const Rows table(tokens * kHalf, 2);
  double *turns = table.data(), *data = x.data();
  ref::for_each(table.count, [=] PODIUM_HD(int64_t i) {
    const int64_t position = i / kHalf;
    const double angle =
        static_cast<double>(position) / pow(base, static_cast<double>(i % kHalf) / kHalf);
    turns[2 * i] = cos(angle), turns[2 * i + 1] = sin(angle);
  });
  const int64_t pairs_a_row = x.width / 2;
  ref::for_each(x.count * pairs_a_row, [=] PODIUM_HD(int64_t i) {
    const double* turn = turns + 2 * (i / pairs_a_row % tokens * kHalf + i % kHalf);
    double* pair = data + i / kHalf * kHeadDim + i % kHalf;
    const double first = pair[0], second = pair[kHalf];
    pair[0] = first * turn[0] - second * turn[1];
    pair[kHalf] = second * turn[0] + first * turn[1];
  });
}

inline Rows attend(const Model& model, const Layer& layer, const Rows& x) {
  const int64_t width = model.width, heads = width / kHeadDim;
  const auto project = [&](int64_t part, bool rotated) {
    const float* bias = layer.qkv.bias != nullptr ? layer.qkv.bias + part * width : nullptr;
    Rows y = ref::linear(x, Linear{layer.qkv.weight + part * width * width, bias, width},
                         model.operands);
    if (rotated) rotate(y, model.tokens, layer.rope_base);
    return ref::rounded(std::move(y), model.operands);
  };
  const bool rope = layer.rope_base > 0;
  const Rows mixed =
      ref::self_attention(project(0, rope), project(1, rope), project(2, false), model.tokens,
                          heads, {model.lengths, heads, false, layer.window});
  return ref::linear(mixed, layer.attn_out, model.operands);
}

// gelu(first half) * second half if `gated`, or else ReLU.
inline Rows activate(const Rows& x, bool gated) {
  Rows y(x.count, gated ? x.width / 2 : x.width);
  const Matrices from = x.matrix(), to = y.matrix();
  ref::for_each(y.values.size(), [=] PODIUM_HD(int64_t i) {
    const int64_t row = i / to.cols, col = i % to.cols;
    const double value = from(0, row, col);
    to.data[i] = gated ? value * (1 + erf(value / sqrt(2.0))) / 2 * from(0, row, to.cols + col)
                       : fmax(value, 0.0);
  });
  return y;
}

inline Rows apply_layer(const Model& model, const Layer& layer, Rows x) {
  x = ref::rounded(std::move(x), model.residual);
  ref::add(x, attend(model, layer,
                     layer.has_attn_norm ? ref::layer_norm(x, layer.attn_norm) : x.copy()));
  x = ref::rounded(std::move(x), model.residual);
  const Rows wide = ref::linear(ref::layer_norm(x, layer.mlp_norm), layer.mlp_in, model.operands);
  ref::add(x, ref::linear(activate(wide, layer.gated), layer.mlp_out, model.operands));
  return x;
}

// The hidden states: [sequences tokens, D].
inline Rows answer(const Model& model) {
  Rows x = ref::layer_norm(embed(model), model.embedding_norm);
  for (const Layer& layer : model.encoder) x = apply_layer(model, layer, std::move(x));
  x = ref::layer_norm(x, model.final_norm);
  for (const Layer& layer : model.head) x = apply_layer(model, layer, std::move(x));
  return x;
}

}  // namespace modernbert
