// ModernBERT on the CPU, one sequence at a time. `podium show modernbert` has the statement.
#include <podium/entry.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

using podium::bf16;
using podium::Call;
using Row = std::vector<float>;
using Rows = std::vector<Row>;  // A token a row.

// Only the head's weights have biases.
const float* bias_of(const Call& call, const std::string& name, int layer) {
  return name.starts_with("head_") ? &call.input<float>(name + "_bias")(layer) : nullptr;
}

Rows norm(const Call& call, const std::string& name, int layer, Rows x) {
  const float *weight = &call.input<float>(name)(layer), *bias = bias_of(call, name, layer);
  for (Row& row : x) {
    const auto width = static_cast<float>(row.size());
    float mean = 0, variance = 0;
    for (const float value : row) mean += value / width;
    for (const float value : row) variance += (value - mean) * (value - mean) / width;
    for (size_t c = 0; c < row.size(); ++c) {
      row[c] = (row[c] - mean) / std::sqrt(variance + 1e-5F) * weight[c] + (bias ? bias[c] : 0);
    }
  }
  return x;
}

Rows linear(const Call& call, const std::string& name, int layer, const Rows& x) {
  const auto weight = call.input<bf16>(name);
  const float* bias = bias_of(call, name, layer);
  Rows y(x.size(), Row(weight.shape[1]));
  for (size_t t = 0; t < x.size(); ++t) {
    for (size_t o = 0; o < y[t].size(); ++o) {
      const bf16* from = &weight(layer, o);
      float sum = 0;
      for (size_t c = 0; c < x[t].size(); ++c) sum += x[t][c] * from[c];
      y[t][o] = sum + (bias ? bias[o] : 0);
    }
  }
  return y;
}

void add(Rows& x, const Rows& update) {
  for (size_t t = 0; t < x.size(); ++t) {
    for (size_t c = 0; c < x[t].size(); ++c) x[t][c] += update[t][c];
  }
}

void rope(Rows& qkv, double base) {
  for (size_t t = 0; t < qkv.size(); ++t) {
    for (int c = 0; c < 32; ++c) {
      const double angle = static_cast<double>(t) / std::pow(base, c / 32.0);
      const auto cos = static_cast<float>(std::cos(angle)),
                 sin = static_cast<float>(std::sin(angle));
      for (size_t at = c; at < qkv[t].size() / 3 * 2; at += 64) {
        const float u = qkv[t][at], w = qkv[t][at + 32];
        qkv[t][at] = u * cos - w * sin;
        qkv[t][at + 32] = w * cos + u * sin;
      }
    }
  }
}

Rows attention(const Rows& qkv, int window) {
  const int length = static_cast<int>(qkv.size()), width = static_cast<int>(qkv[0].size() / 3);
  Rows mixed(length, Row(width));
  for (int t = 0; t < length; ++t) {
    const int begin = std::max(0, t - window), end = std::min(length, t + window + 1);
    for (int h = 0; h < width; h += 64) {
      Row weights(end - begin);
      for (int j = begin; j < end; ++j) {
        for (int c = h; c < h + 64; ++c) weights[j - begin] += qkv[t][c] * qkv[j][width + c] / 8;
      }
      const float peak = *std::max_element(weights.begin(), weights.end());
      float total = 0;
      for (float& weight : weights) total += weight = std::exp(weight - peak);
      for (int j = begin; j < end; ++j) {
        const float share = weights[j - begin] / total;
        for (int c = h; c < h + 64; ++c) mixed[t][c] += share * qkv[j][2 * width + c];
      }
    }
  }
  return mixed;
}

void encoder_layer(const Call& call, int i, Rows& x) {
  Rows qkv = linear(call, "qkv", i, i == 0 ? x : norm(call, "attn_norm", i - 1, x));
  rope(qkv, i % 3 == 0 ? 160000 : 10000);
  add(x, linear(call, "attn_out", i, attention(qkv, i % 3 == 0 ? call.param("N") : 64)));
  Rows wide = linear(call, "mlp_in", i, norm(call, "mlp_norm", i, x));
  for (Row& row : wide) {
    const size_t half = row.size() / 2;
    for (size_t c = 0; c < half; ++c)
      row[c] *= (1 + std::erf(row[c] / std::sqrt(2.0F))) / 2 * row[half + c];
    row.resize(half);
  }
  add(x, linear(call, "mlp_out", i, wide));
}

void head_layer(const Call& call, int i, Rows& x) {
  const Rows qkv = linear(call, "head_qkv", i, norm(call, "head_attn_norm", i, x));
  add(x, linear(call, "head_attn_out", i, attention(qkv, call.param("N"))));
  Rows wide = linear(call, "head_mlp_in", i, norm(call, "head_mlp_norm", i, x));
  for (Row& row : wide) {
    for (float& value : row) value = std::max(value, 0.0F);
  }
  add(x, linear(call, "head_mlp_out", i, wide));
}

void modernbert(const Call& call) {
  const auto ids = call.input<int32_t>("ids"), lengths = call.input<int32_t>("lengths");
  const auto embedding = call.input<bf16>("embedding");
  const auto out = call.output<float>("out");
  std::fill_n(out.data, out.size(), 0.0F);
  for (int b = 0; b < call.param("B"); ++b) {
    Rows x;
    for (int t = 0; t < lengths(b); ++t)
      x.emplace_back(&embedding(ids(b, t)), &embedding(ids(b, t) + 1));
    x = norm(call, "embedding_norm", 0, x);
    for (int i = 0; i < call.param("L"); ++i) encoder_layer(call, i, x);
    x = norm(call, "final_norm", 0, x);
    for (int i = 0; i < call.param("head_layers"); ++i) head_layer(call, i, x);
    for (int t = 0; t < lengths(b); ++t) std::copy(x[t].begin(), x[t].end(), &out(b, t));
  }
}

PODIUM_ENTRY(modernbert)
