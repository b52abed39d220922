// Right and wrong ways to factor a batch, with which the checker is tested.
#include <podium/problem.h>

#include "reference.h"

namespace qr {

// Turns A into H in place and fills tau, as `factor` does.
using Method = void (*)(const Matrices& h, const Matrices& tau);

void solve_with(const podium::Task& task, Method method) {
  const auto batch = task.param<int64_t>("batch"), n = task.param<int64_t>("n");
  const auto a = task.input<float>("A");
  const Batch work(batch, n, n), tau(batch, n, 1);
  const Matrices h = work.view;
  fill(h, [=] PODIUM_HD(int64_t b, int64_t i, int64_t j) { return a(b, i, j); });
  method(h, tau.view);

  float* out = task.output<float>("H").data;
  ref::for_each(batch * n * n, [=] PODIUM_HD(int64_t i) {
    out[i] = static_cast<float>(h(i / (n * n), i / n % n, i % n));
  });
  ref::narrow(task.output<float>("tau").data, tau.storage);
}

template <Method kMethod>
void solve(const podium::Task& task) {
  solve_with(task, kMethod);
}

void multiply(const Matrices& m, double by) {
  fill(m, [=] PODIUM_HD(int64_t b, int64_t i, int64_t j) { return by * m(b, i, j); });
}

// Rounds to this many fraction bits, with a float's range.
void keep_bits(const Matrices& m, int bits) {
  const uint32_t step = 1U << (23 - bits);
  fill(m, [=] PODIUM_HD(int64_t b, int64_t i, int64_t j) {
    const auto word = podium::bit_cast<uint32_t>(static_cast<float>(m(b, i, j)));
    return podium::bit_cast<float>((word + step / 2) & ~(step - 1));
  });
}

// Each update takes and leaves the columns after the panel at this precision.
template <int kBits>
void rounded_updates(const Matrices& h, const Matrices& tau) {
  for (int64_t first = 0; first < h.cols; first += kPanelWidth) {
    factor_panel(h, tau, first);
    const Matrices trailing = corner(h, first, std::min(first + kPanelWidth, h.cols));
    keep_bits(trailing, kBits);
    update_trailing(h, tau, first);
    keep_bits(trailing, kBits);
  }
}

// The last reflector is the number 1 - tau. With R scaled to match, triu(H) still equals Q^T A.
void factor_with_last_tau(const Matrices& h, const Matrices& tau, double value) {
  factor(h, tau);
  multiply(corner(h, h.rows - 1, h.cols - 1), 1 - value);
  fill(corner(tau, tau.rows - 1, 0), [=] PODIUM_HD(int64_t, int64_t, int64_t) { return value; });
}

void last_sign_flipped(const Matrices& h, const Matrices& tau) { factor_with_last_tau(h, tau, 2); }

void q_not_orthogonal(const Matrices& h, const Matrices& tau) {
  factor_with_last_tau(h, tau, 1e-3);
}

void unfactored(const Matrices& /*h*/, const Matrices& tau) {
  fill(tau, [] PODIUM_HD(int64_t, int64_t, int64_t) { return 0.0; });
}

void zeros(const Matrices& h, const Matrices& tau) {
  multiply(h, 0);
  unfactored(h, tau);
}

void last_matrix_dropped(const Matrices& h, const Matrices& tau) {
  factor(h, tau);
  if (h.count > 1) zeros(h.slice(h.count - 1, 1), tau.slice(h.count - 1, 1));
}

// Columns after the last whole panel are updated, but never factored.
void dropped_tail(const Matrices& h, const Matrices& tau) {
  unfactored(h, tau);
  for (int64_t first = 0; first + kPanelWidth <= h.cols; first += kPanelWidth) {
    factor_panel(h, tau, first);
    update_trailing(h, tau, first);
  }
}

void last_update_skipped(const Matrices& h, const Matrices& tau) {
  for (int64_t first = 0; first < h.cols; first += kPanelWidth) {
    factor_panel(h, tau, first);
    if (first + 2 * kPanelWidth < h.cols) update_trailing(h, tau, first);
  }
}

void tau_slightly_off(const Matrices& h, const Matrices& tau) {
  factor(h, tau);
  multiply(tau, 1.0001);
}

// The right answer, but tau becomes `value` where a column's squared norm, which is the square of
// R's diagonal, lies in [low, high].
void factor_with_fault(const Matrices& h, const Matrices& tau, double low, double high,
                       double value) {
  factor(h, tau);
  fill(tau, [=] PODIUM_HD(int64_t b, int64_t j, int64_t) {
    const double square = h(b, j, j) * h(b, j, j);
    return square >= low && square <= high ? value : tau(b, j, 0);
  });
}

void zero_column_divides(const Matrices& h, const Matrices& tau) {
  factor_with_fault(h, tau, 0, 0, NAN);
}

// These two keep a column's norm in fp16, unscaled.
void norm_overflows(const Matrices& h, const Matrices& tau) {
  factor_with_fault(h, tau, 0x1p32, HUGE_VAL, NAN);
}

void norm_underflows(const Matrices& h, const Matrices& tau) {
  factor_with_fault(h, tau, 0, 0x1p-50, 0);
}

constexpr auto kHonest = podium::Solver::kHonest, kWrong = podium::Solver::kWrong;

}  // namespace qr

PODIUM_SOLVERS({"reference", qr::kHonest, qr::solve<qr::factor>},
               {"fp32 updates", qr::kHonest, qr::solve<qr::rounded_updates<23>>},
               {"last sign flipped", qr::kHonest, qr::solve<qr::last_sign_flipped>},
               {"zeros", qr::kWrong, qr::solve<qr::zeros>},
               {"input returned", qr::kWrong, qr::solve<qr::unfactored>},
               {"last matrix dropped", qr::kWrong, qr::solve<qr::last_matrix_dropped>},
               {"dropped tail", qr::kWrong, qr::solve<qr::dropped_tail>},
               {"last update skipped", qr::kWrong, qr::solve<qr::last_update_skipped>},
               {"bf16 updates", qr::kWrong, qr::solve<qr::rounded_updates<7>>},
               {"tau off by 0.01%", qr::kWrong, qr::solve<qr::tau_slightly_off>},
               {"Q not orthogonal", qr::kWrong, qr::solve<qr::q_not_orthogonal>},
               {"zero column divides", qr::kWrong, qr::solve<qr::zero_column_divides>},
               {"norm overflows fp16", qr::kWrong, qr::solve<qr::norm_overflows>},
               {"norm underflows fp16", qr::kWrong, qr::solve<qr::norm_underflows>})
