// Right and wrong ways to write the output. `podium problem check` tests the checker with them.
#include <podium/problem.h>

#include "reference.h"

void write_softmax(const podium::Task& task, int64_t count) {
  ref::narrow(task.output<float>("y").data, softmax(task.input<float>("x"), count));
}

void reference(const podium::Task& task) { write_softmax(task, task.param("cols")); }

void zeros(const podium::Task& task) { write_softmax(task, 0); }

void last_column_dropped(const podium::Task& task) { write_softmax(task, task.param("cols") - 1); }

void half_precision(const podium::Task& task) {
  const ref::Array<double> y = softmax(task.input<float>("x"), task.param("cols"));
  ref::round_to<podium::f16>(y);
  ref::narrow(task.output<float>("y").data, y);
}

PODIUM_SOLVERS({"reference", podium::Solver::kHonest, reference},
               {"zeros", podium::Solver::kWrong, zeros},
               {"last column dropped", podium::Solver::kWrong, last_column_dropped},
               {"half precision", podium::Solver::kWrong, half_precision})
