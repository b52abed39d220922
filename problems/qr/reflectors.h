// Householder reflectors in LAPACK's compact form, applied in blocks to batches of fp64 matrices.
// Reflector j is I - tau[j] v v^T, where v is 0 above row j, 1 in it, and column j of H below it.
#pragma once

#include <podium/tensor.h>
#include <reference/loops.h>
#include <reference/matrix.h>

#include <algorithm>

namespace qr {

using ref::Lanes;
using ref::Matrices;

constexpr int64_t kPanelWidth = 64;

// Uninitialised column-major matrices, so that the lanes of a row loop can walk down a column.
struct Batch {
  ref::Array<double> storage;
  Matrices view;

  Batch(int64_t count, int64_t rows, int64_t cols)
      : storage(count * rows * cols),
        view(Matrices::dense(storage.data(), count, cols, rows).transposed()) {}
};

// Sets to(b, i, j) = value_at(b, i, j).
template <class ValueAt>
void fill(const Matrices& to, ValueAt value_at) {
  ref::for_each_row(to.count * to.cols, [=] PODIUM_HD(int64_t column, Lanes lanes) {
    const int64_t b = column / to.cols, j = column % to.cols;
    for (int64_t i = lanes.first(); i < to.rows; i += lanes.step()) to(b, i, j) = value_at(b, i, j);
  });
}

// The rows and columns from (row, col) on.
inline Matrices corner(const Matrices& m, int64_t row, int64_t col) {
  return m.row_range(row, m.rows - row).col_range(col, m.cols - col);
}

// The upper triangular T for which the product of v's reflectors is I - v T v^T.
// v: [count, rows, width], with its ones and zeros in place. tau: [count, width, 1].
inline Batch triangular_factor(const Matrices& v, const Matrices& tau) {
  const int64_t width = v.cols;
  const Batch products(v.count, width, width);
  Batch factor(v.count, width, width);
  const Matrices gram = products.view, t = factor.view;
  ref::gemm(v.transposed(), v, gram);
  ref::for_each(v.count * width, [=] PODIUM_HD(int64_t row) {
    const int64_t b = row / width, i = row % width;
    for (int64_t j = 0; j < width; ++j) {
      double sum = 0;
      for (int64_t k = 0; k < j; ++k) sum += t(b, i, k) * gram(b, k, j);
      t(b, i, j) = tau(b, j, 0) * (i == j ? 1 : -sum);
    }
  });
  return factor;
}

enum class Apply { kProduct, kTranspose };

// Multiplies c from the left by the product of the panel of reflectors that starts at `first`.
// h: [count, n, n]. tau: [count, n, 1]. c: [count, n - first, any], the rows that they change.
inline void apply_panel(const Matrices& h, const Matrices& tau, int64_t first, Apply apply,
                        const Matrices& c) {
  const int64_t width = std::min(kPanelWidth, h.cols - first);
  const Batch v(h.count, c.rows, width), w(h.count, width, c.cols), y(h.count, width, c.cols);
  fill(v.view, [=] PODIUM_HD(int64_t b, int64_t i, int64_t j) {
    return i > j ? h(b, first + i, first + j) : static_cast<double>(i == j);
  });
  const Batch t = triangular_factor(v.view, tau.row_range(first, width));
  ref::gemm(v.view.transposed(), c, w.view);
  ref::gemm(apply == Apply::kTranspose ? t.view.transposed() : t.view, w.view, y.view);
  ref::gemm(v.view, y.view, c, -1, 1);
}

// Q, the product of all n reflectors. Taken last to first, each panel meets the identity outside
// its own corner, so this costs 4/3 n^3 FLOPs.
inline Batch form_q(const Matrices& h, const Matrices& tau) {
  Batch q(h.count, h.rows, h.cols);
  fill(q.view, [] PODIUM_HD(int64_t, int64_t i, int64_t j) { return static_cast<double>(i == j); });
  for (int64_t panel = (h.cols - 1) / kPanelWidth; panel >= 0; --panel) {
    const int64_t first = panel * kPanelWidth;
    apply_panel(h, tau, first, Apply::kProduct, corner(q.view, first, first));
  }
  return q;
}

}  // namespace qr
