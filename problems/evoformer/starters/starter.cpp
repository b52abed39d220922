// An Evoformer block on the CPU, in float32. `podium show evoformer` has the statement.
#include <podium/entry.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

using podium::Call;
using Floats = std::vector<float>;  // Rows of channels, one after another.

Floats norm(const Call& call, const std::string& name, Floats x) {
  const auto weight = call.input<float>(name), bias = call.input<float>(name + "_bias");
  const int64_t width = weight.size();
  for (float* row = x.data(); row < x.data() + x.size(); row += width) {
    double mean = 0, variance = 0;
    for (int c = 0; c < width; ++c) mean += row[c] / static_cast<double>(width);
    for (int c = 0; c < width; ++c) variance += (row[c] - mean) * (row[c] - mean);
    const double deviation = std::sqrt(variance / static_cast<double>(width) + 1e-5);
    for (int c = 0; c < width; ++c)
      row[c] = static_cast<float>((row[c] - mean) / deviation) * weight(c) + bias(c);
  }
  return x;
}

Floats linear(const Call& call, const std::string& name, const Floats& x, bool biased = true) {
  const auto weight = call.input<float>(name);
  const float* bias = biased ? call.input<float>(name + "_bias").data : nullptr;
  const int64_t outputs = weight.shape[0], inputs = weight.shape[1];
  Floats y;
  for (size_t row = 0; row < x.size(); row += inputs) {
    for (int o = 0; o < outputs; ++o) {
      float sum = biased ? bias[o] : 0;
      for (int c = 0; c < inputs; ++c) sum += x[row + c] * weight.data[o * inputs + c];
      y.push_back(sum);
    }
  }
  return y;
}

Floats gated(Floats values, const Floats& gates) {
  for (size_t i = 0; i < values.size(); ++i) values[i] /= 1 + std::exp(-gates[i]);
  return values;
}

void add(Floats& x, const Floats& update) {
  for (size_t i = 0; i < x.size(); ++i) x[i] += update[i];
}

Floats row_attention(const Call& call, const Floats& x) {
  const int n = call.param("N"), width = call.param("Cm"), dim = width / call.param("heads");
  const Floats q = linear(call, "q", x, false), k = linear(call, "k", x, false),
               v = linear(call, "v", x, false);
  Floats mixed(x.size());
  for (int at = 0; at < std::ssize(x); at += dim) {  // One head of one query.
    const int first_key = at / (n * width) * (n * width) + at % width;
    Floats weights(n);
    for (int j = 0; j < n; ++j) {
      for (int c = 0; c < dim; ++c) weights[j] += q[at + c] * k[first_key + j * width + c];
      weights[j] /= std::sqrt(static_cast<float>(dim));
    }
    const float peak = *std::max_element(weights.begin(), weights.end());
    float total = 0;
    for (float& weight : weights) total += weight = std::exp(weight - peak);
    for (int j = 0; j < n; ++j) {
      for (int c = 0; c < dim; ++c)
        mixed[at + c] += weights[j] / total * v[first_key + j * width + c];
    }
  }
  return linear(call, "msa_out", mixed);
}

Floats outer_product_mean(const Call& call, const Floats& x) {
  const int n = call.param("N"), depth = call.param("S");
  const Floats a = linear(call, "a", x), b = linear(call, "b", x);
  Floats outer(size_t{1024} * n * n);
  for (int at = 0; at < std::ssize(outer); ++at) {
    const int i = at / 1024 / n, j = at / 1024 % n, p = at / 32 % 32, r = at % 32;
    for (int s = 0; s < depth; ++s) outer[at] += a[(s * n + i) * 32 + p] * b[(s * n + j) * 32 + r];
    outer[at] /= static_cast<float>(depth);
  }
  return linear(call, "opm_out", outer);
}

Floats triangle_update(const Call& call, const Floats& pair) {
  const int n = call.param("N"), hidden = call.param("hidden");
  const Floats x = norm(call, "tri_norm", pair);
  const Floats left = gated(linear(call, "pa", x), linear(call, "ga", x));
  const Floats right = gated(linear(call, "pb", x), linear(call, "gb", x));
  Floats product(left.size());
  for (int at = 0; at < std::ssize(product); ++at) {
    const int i = at / hidden / n, j = at / hidden % n, c = at % hidden;
    for (int k = 0; k < n; ++k)
      product[at] += left[(i * n + k) * hidden + c] * right[(j * n + k) * hidden + c];
  }
  return gated(linear(call, "tri_out", norm(call, "tri_norm_out", product)),
               linear(call, "gate_out", pair));
}

void evoformer(const Call& call) {
  const auto old_msa = call.input<float>("msa"), old_pair = call.input<float>("pair");
  for (int item = 0; item < call.param("B"); ++item) {
    Floats msa(&old_msa(item), &old_msa(item + 1)), pair(&old_pair(item), &old_pair(item + 1));
    add(msa, row_attention(call, norm(call, "msa_norm", msa)));
    add(pair, outer_product_mean(call, norm(call, "opm_norm", msa)));
    add(pair, triangle_update(call, pair));
    std::copy(msa.begin(), msa.end(), &call.output<float>("msa_new")(item));
    std::copy(pair.begin(), pair.end(), &call.output<float>("pair_new")(item));
  }
}

PODIUM_ENTRY(evoformer)
