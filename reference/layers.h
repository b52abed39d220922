// The layers of a transformer in fp64: linear, LayerNorm and multi-head self-attention.
#pragma once

#include <reference/attention.h>

namespace ref {

// Activations, a token a row: [count, width], dense. A loop body captures data() or matrix().
struct Rows {
  int64_t count, width;
  Array<double> values;

  Rows(int64_t rows, int64_t cols) : count(rows), width(cols), values(rows * cols) {}
  template <class T>
  Rows(const T* from, int64_t rows, int64_t cols)
      : count(rows), width(cols), values(widen(from, rows * cols)) {}

  double* data() const { return values.data(); }
  Matrices matrix() const { return Matrices::dense(data(), 1, count, width); }
  Rows copy() const { return {data(), count, width}; }
};

// How a low-precision control or mutant stores values, such as round_to<bf16>. Null: exactly.
using Rounding = void (*)(const Array<double>&);

inline Rows rounded(Rows x, Rounding rounding) {
  if (rounding != nullptr) rounding(x.values);
  return x;
}

// A Rounding that keeps the three fraction bits of e4m3, as if every value were scaled ideally.
inline void round_to_fp8_precision(const Array<double>& values) {
  double* data = values.data();
  for_each(values.size(), [=] PODIUM_HD(int64_t i) {
    const auto word = podium::bit_cast<uint32_t>(static_cast<float>(data[i]));
    data[i] = podium::bit_cast<float>((word + 0x80000U) & 0xfff00000U);
  });
}

template <class T>
struct Linear {
  const T* weight;    // [outputs, inputs]
  const float* bias;  // [outputs], or null.
  int64_t outputs;
};

// x weight^T + bias. `rounding` applies to both operands and to the result.
template <class T>
Rows linear(const Rows& x, const Linear<T>& layer, Rounding rounding = nullptr) {
  const Rows weight = rounded(Rows(layer.weight, layer.outputs, x.width), rounding);
  Rows y(x.count, layer.outputs);
  if (rounding == nullptr) {
    gemm(x.matrix(), weight.matrix().transposed(), y.matrix());
  } else {
    gemm(rounded(x.copy(), rounding).matrix(), weight.matrix().transposed(), y.matrix());
  }
  if (layer.bias != nullptr) {
    double* data = y.data();
    for_each(y.values.size(),
             [=] PODIUM_HD(int64_t i) { data[i] += layer.bias[i % layer.outputs]; });
  }
  return rounded(std::move(y), rounding);
}

struct Norm {
  const float* weight;  // [width], or null for ones.
  const float* bias;    // [width], or null.
  double epsilon = 1e-5;
};

inline Rows layer_norm(const Rows& x, const Norm& norm) {
  Rows y(x.count, x.width);
  const Matrices from = x.matrix(), to = y.matrix();
  for_each_row(x.count, [=] PODIUM_HD(int64_t row, Lanes lanes) {
    const auto width = static_cast<double>(from.cols);
    double sum = 0, squares = 0;
    for (int64_t c = lanes.first(); c < from.cols; c += lanes.step()) sum += from(0, row, c);
    const double mean = lanes.sum(sum) / width;
    for (int64_t c = lanes.first(); c < from.cols; c += lanes.step()) {
      squares += (from(0, row, c) - mean) * (from(0, row, c) - mean);
    }
    const double scale = 1 / sqrt(lanes.sum(squares) / width + norm.epsilon);
    for (int64_t c = lanes.first(); c < from.cols; c += lanes.step()) {
      const double weight = norm.weight != nullptr ? norm.weight[c] : 1;
      const double bias = norm.bias != nullptr ? norm.bias[c] : 0;
      to(0, row, c) = (from(0, row, c) - mean) * scale * weight + bias;
    }
  });
  return y;
}

// x += update.
inline void add(const Rows& x, const Rows& update) {
  double* to = x.data();
  const double* from = update.data();
  for_each(x.values.size(), [=] PODIUM_HD(int64_t i) { to[i] += from[i]; });
}

// Reads x as [any, first, second, inner] and returns [any, second, first, inner], `width` a row.
inline Rows swap_axes(const Rows& x, int64_t first, int64_t second, int64_t inner, int64_t width) {
  Rows y(x.values.size() / width, width);
  double* to = y.data();
  const double* from = x.data();
  for_each(x.values.size(), [=] PODIUM_HD(int64_t i) {
    const int64_t run = i / inner, outer = run / (first * second);
    const int64_t source = (outer * first + run % first) * second + run / first % second;
    to[i] = from[source * inner + i % inner];
  });
  return y;
}

// Attention within each run of `tokens` rows. q, k, v and the result: [sequences tokens, heads
// dim].
inline Rows self_attention(const Rows& q, const Rows& k, const Rows& v, int64_t tokens,
                           int64_t heads, const AttentionMask& mask) {
  const int64_t dim = q.width / heads;
  const auto split = [&](const Rows& x) { return swap_axes(x, tokens, heads, dim, dim); };
  const auto by_head = [&](const Rows& x) {
    return Matrices::dense(x.data(), x.count / tokens, tokens, dim);
  };
  const Rows mixed(q.count * heads, dim);
  attention(by_head(split(q)), by_head(split(k)), by_head(split(v)), by_head(mixed), mask);
  return swap_axes(mixed, heads, tokens, dim, q.width);
}

}  // namespace ref
