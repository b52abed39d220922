// The attention problem's answer, in fp64.
#pragma once

#include <podium/problem.h>
#include <reference/attention.h>

namespace attention {

using podium::bf16;

// A case's inputs as doubles, with batch and head merged into one axis.
struct Operands {
  int64_t heads, queries, keys, dim;
  ref::Array<double> q, k, v;
  ref::AttentionMask mask;

  explicit Operands(const podium::Task& task)
      : heads(task.param<int64_t>("B") * task.param("H")),
        queries(task.param("N")),
        keys(task.param("M")),
        dim(task.param("D")),
        q(ref::widen(task.input<bf16>("q").data, heads * queries * dim)),
        k(ref::widen(task.input<bf16>("k").data, heads * keys * dim)),
        v(ref::widen(task.input<bf16>("v").data, heads * keys * dim)),
        mask{task.input<int32_t>("lengths").data, task.param("H"), task.param<bool>("causal"),
             task.param("window")} {}
};

// Queries [first, first + count) of every head: [heads, count, D].
inline ref::Array<double> answer(const Operands& in, int64_t first, int64_t count) {
  using ref::Matrices;
  ref::Array<double> out(in.heads * count * in.dim);
  ref::attention(Matrices::dense(in.q.data(), in.heads, in.queries, in.dim).row_range(first, count),
                 Matrices::dense(in.k.data(), in.heads, in.keys, in.dim),
                 Matrices::dense(in.v.data(), in.heads, in.keys, in.dim),
                 Matrices::dense(out.data(), in.heads, count, in.dim), in.mask, first);
  return out;
}

}  // namespace attention
