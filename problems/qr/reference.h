// The QR problem's answer: blocked Householder QR in fp64, with LAPACK's choice of signs.
#pragma once

#include <podium/problem.h>

#include "reflectors.h"

namespace qr {

// Makes reflector j, which clears column j below the diagonal. If that part is clear already, the
// reflector is the identity. Squares of floats neither overflow nor vanish in fp64.
inline void make_reflector(const Matrices& h, const Matrices& tau, int64_t j) {
  ref::for_each_row(h.count, [=] PODIUM_HD(int64_t b, Lanes lanes) {
    const bool leader = lanes.first() == 0;
    double below = 0;
    for (int64_t i = j + 1 + lanes.first(); i < h.rows; i += lanes.step()) {
      below += h(b, i, j) * h(b, i, j);
    }
    below = lanes.sum(below);
    if (below == 0) {
      if (leader) tau(b, j, 0) = 0;
      return;
    }
    const double alpha = lanes.sum(leader ? h(b, j, j) : 0);  // Only its writer may read it.
    const double beta = -copysign(sqrt(alpha * alpha + below), alpha);
    for (int64_t i = j + 1 + lanes.first(); i < h.rows; i += lanes.step()) {
      h(b, i, j) /= alpha - beta;
    }
    if (leader) {
      h(b, j, j) = beta;
      tau(b, j, 0) = (beta - alpha) / beta;
    }
  });
}

// Applies reflector j to the `count` columns after it.
inline void apply_reflector(const Matrices& h, const Matrices& tau, int64_t j, int64_t count) {
  ref::for_each_row(h.count * count, [=] PODIUM_HD(int64_t column, Lanes lanes) {
    const int64_t b = column / count, k = j + 1 + column % count;
    double dot = 0;
    for (int64_t i = j + lanes.first(); i < h.rows; i += lanes.step()) {
      dot += (i == j ? 1 : h(b, i, j)) * h(b, i, k);
    }
    const double weight = tau(b, j, 0) * lanes.sum(dot);
    for (int64_t i = j + lanes.first(); i < h.rows; i += lanes.step()) {
      h(b, i, k) -= weight * (i == j ? 1 : h(b, i, j));
    }
  });
}

inline void factor_panel(const Matrices& h, const Matrices& tau, int64_t first) {
  const int64_t end = std::min(first + kPanelWidth, h.cols);
  for (int64_t j = first; j < end; ++j) {
    make_reflector(h, tau, j);
    apply_reflector(h, tau, j, end - j - 1);
  }
}

// Applies the panel that starts at `first` to the columns after it.
inline void update_trailing(const Matrices& h, const Matrices& tau, int64_t first) {
  if (first + kPanelWidth >= h.cols) return;
  apply_panel(h, tau, first, Apply::kTranspose, corner(h, first, first + kPanelWidth));
}

// h: [count, n, n], A on entry and H on return. tau: [count, n, 1].
inline void factor(const Matrices& h, const Matrices& tau) {
  for (int64_t first = 0; first < h.cols; first += kPanelWidth) {
    factor_panel(h, tau, first);
    update_trailing(h, tau, first);
  }
}

}  // namespace qr
