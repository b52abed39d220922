// The dual GEMM's answer, in fp64.
#pragma once

#include <podium/problem.h>
#include <reference/loops.h>
#include <reference/matrix.h>

#include <string>

namespace nvfp4 {

using podium::e2m1x2;
using podium::e4m3;
using podium::f16;

inline constexpr int64_t kScaleBlock = 16;  // Values that share a scale.

// The operand "a", "b1" or "b2" with its scales applied: [l, rows, k].
inline ref::Array<double> decode(const podium::Task& task, const std::string& name) {
  const auto codes = task.input<e2m1x2>(name);
  const e2m1x2* pairs = codes.data;
  const e4m3* scales = task.input<e4m3>("sf" + name).data;
  ref::Array<double> values(2 * codes.size());
  double* to = values.data();
  ref::for_each(values.size(), [=] PODIUM_HD(int64_t i) {
    to[i] = static_cast<double>(pairs[i / 2][static_cast<int>(i % 2)]) * scales[i / kScaleBlock];
  });
  return values;
}

struct Operands {
  int64_t l, m, n, k;
  ref::Array<double> a, b1, b2;

  explicit Operands(const podium::Task& task)
      : l(task.param("l")),
        m(task.param("m")),
        n(task.param("n")),
        k(task.param("k")),
        a(decode(task, "a")),
        b1(decode(task, "b1")),
        b2(decode(task, "b2")) {}
};

// a b^T, where b is in.b1 or in.b2: [l, m, n].
inline ref::Array<double> product(const Operands& in, const ref::Array<double>& b) {
  using ref::Matrices;
  ref::Array<double> out(in.l * in.m * in.n);
  ref::gemm(Matrices::dense(in.a.data(), in.l, in.m, in.k),
            Matrices::dense(b.data(), in.l, in.n, in.k).transposed(),
            Matrices::dense(out.data(), in.l, in.m, in.n));
  return out;
}

// silu(left) right, value by value.
inline ref::Array<double> gate(const ref::Array<double>& left, const ref::Array<double>& right) {
  ref::Array<double> out(left.size());
  const double *x = left.data(), *y = right.data();
  double* to = out.data();
  ref::for_each(out.size(), [=] PODIUM_HD(int64_t i) { to[i] = x[i] / (1 + exp(-x[i])) * y[i]; });
  return out;
}

// c before it is rounded: [l, m, n].
inline ref::Array<double> answer(const Operands& in) {
  return gate(product(in, in.b1), product(in, in.b2));
}

}  // namespace nvfp4
