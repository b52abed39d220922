// The evoformer problem's answer for one batch item, in fp64, in steps that can each be applied to
// a part of it.
#pragma once

#include <podium/problem.h>
#include <reference/layers.h>

#include <string>

namespace evoformer {

using ref::Matrices;
using ref::Rows;
using Linear = ref::Linear<float>;

constexpr int64_t kFactorWidth = 32;  // Of each side of the outer product.

// A case's sizes, and where its weights are. Mutants change it.
struct Block {
  int64_t depth, residues, msa_width, pair_width, heads;
  ref::Norm msa_norm, opm_norm, tri_norm, tri_norm_out;
  Linear q, k, v, msa_out, a, b, opm_out, pa, ga, pb, gb, tri_out, gate_out;
  ref::Rounding operands = nullptr;
};

inline Block block_of(const podium::Task& task) {
  const auto floats = [&](const std::string& name) { return task.input<float>(name).data; };
  const auto norm = [&](const std::string& name) {
    return ref::Norm{floats(name), floats(name + "_bias")};
  };
  const auto linear = [&](const std::string& name, bool biased = true) {
    return Linear{floats(name), biased ? floats(name + "_bias") : nullptr,
                  task.input<float>(name).shape[0]};
  };
  return {.depth = task.param("S"),
          .residues = task.param("N"),
          .msa_width = task.param("Cm"),
          .pair_width = task.param("Cz"),
          .heads = task.param("heads"),
          .msa_norm = norm("msa_norm"),
          .opm_norm = norm("opm_norm"),
          .tri_norm = norm("tri_norm"),
          .tri_norm_out = norm("tri_norm_out"),
          .q = linear("q", false),
          .k = linear("k", false),
          .v = linear("v", false),
          .msa_out = linear("msa_out"),
          .a = linear("a"),
          .b = linear("b"),
          .opm_out = linear("opm_out"),
          .pa = linear("pa"),
          .ga = linear("ga"),
          .pb = linear("pb"),
          .gb = linear("gb"),
          .tri_out = linear("tri_out"),
          .gate_out = linear("gate_out")};
}

// Sequences or residues [first, first + count).
struct Range {
  int64_t first, count;

  PODIUM_HD bool holds(int64_t i) const { return i >= first && i < first + count; }
};

// Step 1, on some sequences of `msa`, [S, N, Cm]. Returns them updated: [sequences N, Cm].
inline Rows attend(const Block& block, const float* msa, Range sequences,
                   const ref::AttentionMask& mask = {}) {
  Rows updated(msa + sequences.first * block.residues * block.msa_width,
               sequences.count * block.residues, block.msa_width);
  const Rows x = ref::layer_norm(updated, block.msa_norm);
  const auto project = [&](const Linear& layer) { return ref::linear(x, layer, block.operands); };
  const Rows mixed = ref::self_attention(project(block.q), project(block.k), project(block.v),
                                         block.residues, block.heads, mask);
  ref::add(updated, ref::linear(mixed, block.msa_out, block.operands));
  return updated;
}

// The two sides of the outer product, each [S N, 32].
struct Factors {
  Rows a, b;
};

inline Factors factors_of(const Block& block, const Rows& msa) {
  const Rows x = ref::layer_norm(msa, block.opm_norm);
  return {ref::linear(x, block.a, block.operands), ref::linear(x, block.b, block.operands)};
}

// Step 2, on rows i of `pair`, [N, N, Cz]. Returns them updated: [i N, Cz].
inline Rows add_outer_product(const Block& block, const Factors& factors, const float* pair,
                              Range i) {
  const int64_t n = block.residues, wide = n * kFactorWidth;
  const Rows outer(i.count * kFactorWidth, wide);  // [i, p, j, q]
  const auto by_sequence = [&](const Rows& x) {
    return Matrices::dense(x.data(), 1, block.depth, wide);
  };
  ref::gemm(by_sequence(factors.a).col_range(i.first * kFactorWidth, outer.count).transposed(),
            by_sequence(factors.b), outer.matrix(), 1 / static_cast<double>(block.depth));
  const Rows by_pair =
      ref::swap_axes(outer, kFactorWidth, n, kFactorWidth, kFactorWidth * kFactorWidth);
  Rows updated(pair + i.first * n * block.pair_width, i.count * n, block.pair_width);
  ref::add(updated, ref::linear(by_pair, block.opm_out, block.operands));
  return updated;
}

// values * sigmoid(gates).
inline Rows gated(Rows values, const Rows& gates) {
  double* to = values.data();
  const double* from = gates.data();
  ref::for_each(values.values.size(), [=] PODIUM_HD(int64_t i) { to[i] /= 1 + exp(-from[i]); });
  return values;
}

// One side of the triangle product, from rows of the pair: [i N, Cz] to [i N, hidden].
inline Rows triangle_side(const Block& block, const Rows& pair, const Linear& value,
                          const Linear& gate) {
  const Rows x = ref::layer_norm(pair, block.tri_norm);
  return ref::rounded(
      gated(ref::linear(x, value, block.operands), ref::linear(x, gate, block.operands)),
      block.operands);
}

// The sum over k < `terms` of left[i, k] right[j, k], channel by channel: [i j, hidden].
inline Rows triangle_product(const Block& block, const Rows& left, const Rows& right,
                             int64_t terms) {
  const int64_t n = block.residues, hidden = left.width, rows = left.count / n,
                cols = right.count / n;
  const auto transposed = [](const Rows& x) {
    return ref::swap_axes(x, x.count, x.width, 1, x.count);
  };
  const auto by_channel = [&](const Rows& x) {
    return Matrices::dense(x.data(), hidden, x.width / n, n).col_range(0, terms);
  };
  const Rows product(hidden, rows * cols);
  ref::gemm(by_channel(transposed(left)), by_channel(transposed(right)).transposed(),
            Matrices::dense(product.data(), hidden, rows, cols));
  return ref::rounded(transposed(product), block.operands);
}

// What step 3 adds where the triangle product and the pair have these rows.
inline Rows triangle_update(const Block& block, const Rows& product, const Rows& pair) {
  return gated(
      ref::linear(ref::layer_norm(product, block.tri_norm_out), block.tri_out, block.operands),
      ref::linear(pair, block.gate_out, block.operands));
}

// Columns j of some rows of the pair: [i N, Cz] to [i j, Cz].
inline Rows columns(const Rows& pair, int64_t residues, Range j) {
  Rows part(pair.count / residues * j.count, pair.width);
  const Matrices from = pair.matrix(), to = part.matrix();
  ref::for_each(part.values.size(), [=] PODIUM_HD(int64_t at) {
    const int64_t row = at / to.cols;
    to.data[at] = from(0, row / j.count * residues + j.first + row % j.count, at % to.cols);
  });
  return part;
}

// Steps 2 and 3, from the whole updated msa. Returns the updated pair[i, j]: [i j, Cz].
inline Rows update_pair(const Block& block, const Rows& msa, const float* pair, Range i, Range j) {
  const Factors factors = factors_of(block, msa);
  const Rows rows_i = add_outer_product(block, factors, pair, i);
  const bool same = i.first == j.first && i.count == j.count;
  const Rows rows_j = same ? rows_i.copy() : add_outer_product(block, factors, pair, j);
  const Rows product =
      triangle_product(block, triangle_side(block, rows_i, block.pa, block.ga),
                       triangle_side(block, rows_j, block.pb, block.gb), block.residues);
  Rows updated = columns(rows_i, block.residues, j);
  ref::add(updated, triangle_update(block, product, updated));
  return updated;
}

}  // namespace evoformer
