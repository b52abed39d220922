// The generator and the checker.
#include <podium/problem.h>
#include <reference/compare.h>
#include <reference/random.h>

#include "reference.h"

void make_inputs(const podium::Task& task) {
  ref::fill_normal<float>(task, "x", static_cast<float>(task.number("deviation")));
}

podium::Finding check(const podium::Task& task) {
  const auto x = task.input<float>("x"), y = task.input<float>("y");
  const int64_t rows = x.shape[0], cols = x.shape[1];
  const ref::Array<double> answer = softmax(x, cols);
  const double* expected = answer.data();
  return ref::compare_rows(
      rows, cols, task.tolerance("row_l2"),
      [=] PODIUM_HD(int64_t i, int64_t j) {
        return ref::Pair{y(i, j), expected[i * cols + j]};
      },
      [](int64_t i, int64_t j) {
        return ref::subscript("y", {i, j});
      });
}

PODIUM_PROBLEM(podium::no_weights, make_inputs, check)
