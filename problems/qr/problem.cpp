// The QR problem's checker: which matrices it looks at, its two limits, and what a failure says.
#include <podium/problem.h>
#include <reference/compare.h>
#include <reference/random.h>

#include <cfloat>
#include <numeric>
#include <string>

#include "inputs.h"
#include "residuals.h"

namespace qr {

using podium::Task;
using ref::brief;

// In matrix elements. A chunk's five fp64 arrays take 1.25 GiB.
constexpr int64_t kChunkElements = int64_t{1} << 25, kSampleElements = int64_t{1} << 22;

int matrices_within(const Task& task, int64_t elements) {
  const auto n = task.param<int64_t>("n");
  return static_cast<int>(std::clamp<int64_t>(elements / (n * n), 1, task.param("batch")));
}

std::vector<int> matrices_to_check(const Task& task) {
  std::vector<int> chosen(task.param("batch"));
  std::iota(chosen.begin(), chosen.end(), 0);
  if (task.may_sample()) {
    ref::Random(task, "sample").shuffle(chosen);
    chosen.resize(matrices_within(task, kSampleElements));
  }
  return chosen;
}

// One condition over the batch. Errors are 1-norms, in units of n eps times the size compared with.
struct Tally {
  double limit;
  double error = 0;  // This and its place are those of the worst matrix.
  int matrix = 0, column = 0;
  int wrong = 0;

  void add(int index, std::span<const ColumnSums> columns, double ColumnSums::*sum, double size) {
    size_t worst = 0;
    for (size_t j = 1; j < columns.size(); ++j) {
      if (ref::exceeds(columns[j].*sum, columns[worst].*sum)) worst = j;
    }
    // There is no absolute tolerance: of a zero matrix, only a residual of zero passes.
    const double norm = columns[worst].*sum;
    const double scaled =
        norm == 0 ? 0 : norm / (static_cast<double>(columns.size()) * FLT_EPSILON * size);
    if (!(scaled <= limit)) ++wrong;
    if (!ref::exceeds(scaled, error)) return;
    error = scaled;
    matrix = index;
    column = static_cast<int>(worst);
  }
};

// Names the first value of a matrix's outputs that is not finite, if there is one.
std::string describe_non_finite(const Task& task, int matrix) {
  const auto n = task.param<int64_t>("n");
  for (const std::string name : {"H", "tau"}) {
    const std::vector<float> values =
        ref::to_host(&task.input<float>(name)(matrix), name == "H" ? n * n : n);
    const auto bad =
        std::find_if(values.begin(), values.end(), [](float x) { return !std::isfinite(x); });
    if (bad == values.end()) continue;
    const int64_t i = bad - values.begin();
    return (name == "H" ? ref::subscript(name, {matrix, i / n, i % n})
                        : ref::subscript(name, {matrix, i})) +
           " is " + brief(*bad) + ", expected a finite value" +
           (std::isnan(*bad) ? "\n  outputs start as NaN: was this value written?" : "");
  }
  return "";
}

std::vector<double> column_of(const Batch& batch, int column) {
  return ref::to_host(&batch.view(0, 0, column), batch.view.rows);
}

int64_t row_of_largest_gap(const std::vector<double>& a, const std::vector<double>& b) {
  size_t worst = 0;
  for (size_t i = 1; i < a.size(); ++i) {
    if (ref::exceeds(std::fabs(a[i] - b[i]), std::fabs(a[worst] - b[worst]))) worst = i;
  }
  return static_cast<int64_t>(worst);
}

std::string describe_factor(const Task& task, const Tally& tally) {
  const Products products = products_of(task, {&tally.matrix, 1});
  const std::vector<double> projected = column_of(products.projected, tally.column);
  std::vector<double> r = column_of(products.h, tally.column);
  std::fill(r.begin() + tally.column + 1, r.end(), 0);
  const int64_t row = row_of_largest_gap(r, projected);
  const std::string place = ref::subscript("", {tally.matrix, row, tally.column});
  return (row > tally.column ? "(Q^T A)" + place + " is " + brief(projected[row]) + ", expected 0"
                             : "H" + place + " is " + brief(r[row]) + ", expected " +
                                   brief(projected[row]) + " from Q^T A") +
         "; its matrix's |triu(H) - Q^T A| is " + brief(tally.error) + " n eps |A|, limit " +
         brief(tally.limit);
}

std::string describe_orthogonality(const Task& task, const Tally& tally) {
  const std::vector<double> gram =
      column_of(products_of(task, {&tally.matrix, 1}).gram, tally.column);
  std::vector<double> identity(gram.size());
  identity[tally.column] = 1;
  const int64_t row = row_of_largest_gap(gram, identity);
  return ref::subscript("(Q^T Q)", {tally.matrix, row, tally.column}) + " is " +
         brief(identity[row]) + (gram[row] < identity[row] ? " - " : " + ") +
         brief(std::fabs(gram[row] - identity[row])) + ", expected " + brief(identity[row]) +
         "; its matrix's |Q^T Q - I| is " + brief(tally.error) + " n eps, limit " +
         brief(tally.limit);
}

podium::Finding check(const Task& task) {
  const std::vector<int> chosen = matrices_to_check(task);
  const auto n = task.param<size_t>("n");
  const size_t step = matrices_within(task, kChunkElements);
  Tally factor{task.tolerance("factor")}, orthogonality{task.tolerance("orthogonality")};
  for (size_t first = 0; first < chosen.size(); first += step) {
    const std::span<const int> chunk(&chosen[first], std::min(step, chosen.size() - first));
    const std::vector<ColumnSums> sums = column_sums(products_of(task, chunk));
    for (size_t b = 0; b < chunk.size(); ++b) {
      const std::span<const ColumnSums> columns(&sums[b * n], n);
      double size = 0;
      for (const ColumnSums& column : columns) size = std::max(size, column.input);
      if (!std::isfinite(size)) throw std::runtime_error("the input's scale overflows a float");
      factor.add(chunk[b], columns, &ColumnSums::factor, size);
      orthogonality.add(chunk[b], columns, &ColumnSums::orthogonality, 1);
    }
  }

  podium::Finding finding = podium::worse({factor.error, factor.limit, ""},
                                          {orthogonality.error, orthogonality.limit, ""});
  finding.sampled = chosen.size() < task.param<size_t>("batch");
  if (finding.passed()) return finding;

  const bool unfactored = factor.wrong > 0;
  const Tally& failed = unfactored ? factor : orthogonality;
  std::string worst = describe_non_finite(task, failed.matrix);
  if (worst.empty()) worst = (unfactored ? describe_factor : describe_orthogonality)(task, failed);
  finding.message = std::to_string(failed.wrong) + " of " + std::to_string(chosen.size()) +
                    (unfactored ? " matrices are not factored within tolerance"
                                : " matrices have a Q that is not orthogonal") +
                    "\n  worst: " + worst;
  return finding;
}

}  // namespace qr

PODIUM_PROBLEM(podium::no_weights, qr::make_inputs, qr::check)
