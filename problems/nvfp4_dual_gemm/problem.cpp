// The dual GEMM's checker: GPU MODE's rule, value by value, on every value.
#include <podium/problem.h>
#include <reference/compare.h>

#include "generator.h"
#include "reference.h"

namespace nvfp4 {

struct Tolerance {
  double absolute, relative;

  PODIUM_HD double allowed(double expected) const { return absolute + relative * fabs(expected); }

  // The share of its allowance that a value uses. Infinities must agree, and NaN never passes.
  PODIUM_HD double share(double found, double expected) const {
    if (found == expected) return 0;
    const double used = fabs(found - expected) / allowed(expected);
    return used < HUGE_VAL ? used : HUGE_VAL;
  }
};

struct RowVerdict {
  double worst_share, wrong_values;
};

std::vector<RowVerdict> judge_rows(const f16* found, const double* expected, int64_t rows,
                                   int64_t width, Tolerance tolerance) {
  const ref::Array<RowVerdict> storage(rows);
  RowVerdict* verdicts = storage.data();
  ref::for_each_row(rows, [=] PODIUM_HD(int64_t row, ref::Lanes lanes) {
    double worst = 0, wrong = 0;
    for (int64_t i = row * width + lanes.first(); i < (row + 1) * width; i += lanes.step()) {
      const double share = tolerance.share(found[i], expected[i]);
      worst = fmax(worst, share);
      wrong += share > 1 ? 1 : 0;
    }
    const RowVerdict verdict{lanes.max(worst), lanes.sum(wrong)};
    if (lanes.first() == 0) verdicts[row] = verdict;
  });
  return ref::to_host(verdicts, rows);
}

// "c[0, 3, 17] is 0, expected 4.5 +/- 0.0055", for the worst value of a row.
std::string describe_worst(const podium::Tensor<const f16>& c, const double* expected, int64_t row,
                           Tolerance tolerance) {
  const int64_t m = c.shape[1], n = c.shape[2];
  const std::vector<f16> found = ref::to_host(c.data + row * n, n);
  const std::vector<double> wanted = ref::to_host(expected + row * n, n);
  int64_t col = 0;
  for (int64_t j = 1; j < n; ++j) {
    if (tolerance.share(found[j], wanted[j]) > tolerance.share(found[col], wanted[col])) col = j;
  }
  return ref::subscript("c", {row / m, row % m, col}) + " is " + ref::brief(found[col]) +
         ", expected " + ref::brief(wanted[col]) + " +/- " +
         ref::brief(tolerance.allowed(wanted[col])) +
         (std::isnan(static_cast<float>(found[col]))
              ? "\n  outputs start as NaN: was this value written?"
              : "");
}

// The error is in units of each value's own allowance, so the limit is 1.
podium::Finding check(const podium::Task& task) {
  const ref::Array<double> expected = answer(Operands(task));
  ref::round_to<f16>(expected);
  const auto c = task.input<f16>("c");
  const int64_t m = c.shape[1], rows = c.shape[0] * m;
  const Tolerance tolerance{task.tolerance("absolute"), task.tolerance("relative")};
  const auto verdicts = judge_rows(c.data, expected.data(), rows, c.shape[2], tolerance);

  int64_t worst = 0, wrong = 0, first_wrong = 0, last_wrong = 0;
  for (int64_t row = 0; row < rows; ++row) {
    if (verdicts[row].worst_share > verdicts[worst].worst_share) worst = row;
    if (verdicts[row].wrong_values == 0) continue;
    if (wrong == 0) first_wrong = row;
    last_wrong = row;
    wrong += static_cast<int64_t>(verdicts[row].wrong_values);
  }
  if (wrong == 0) return {verdicts[worst].worst_share, 1, ""};

  const auto name_row = [m](int64_t row) { return ref::subscript("c", {row / m, row % m, -1}); };
  return {verdicts[worst].worst_share, 1,
          std::to_string(wrong) + " of " + std::to_string(c.size()) +
              " values are out of tolerance, from " + name_row(first_wrong) + " to " +
              name_row(last_wrong) +
              "\n  worst: " + describe_worst(c, expected.data(), worst, tolerance)};
}

}  // namespace nvfp4

PODIUM_PROBLEM(podium::no_weights, nvfp4::make_inputs, nvfp4::check)
