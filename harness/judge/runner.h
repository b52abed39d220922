// Runs one entry's calls in a worker, and enforces the rules that do not depend on the problem.
// A worker that dies is replaced at the next case.
#pragma once

#include <variant>

#include "judge/case_data.h"
#include "judge/worker_process.h"
#include "model/statistics.h"

namespace podium {

struct CallResult {
  WindowResult window;
  double events_us = 0;  // The worker's own claim, in a warm-up call.
};

class Runner {
 public:
  static constexpr int kWarmUps = 2;

  struct Options {
    WorkerProgram program;
    double time_limit_s = 0;
    bool timed = false;  // Calibrate the null window.
  };

  Runner(Paths paths, Device& device, Options options);

  // Starts a worker and loads the entry, unless one is running.
  std::optional<Fault> load();

  // Writes the weights and runs the entry's set-up.
  std::optional<Fault> set_up(const CaseData& data);

  // One call on the inputs in `data`. The first kWarmUps after a set-up are not fit for timing.
  // Leaves the outputs in `sealed`, row-major.
  std::variant<CallResult, Fault> call(const CaseData& data, const Buffer& sealed);

  // The window of a call with no work, measured before the entry was loaded.
  double null_us() const { return null_.median; }

  // False if other work had the GPU while the null window was measured.
  bool null_is_steady() const { return is_steady(null_); }

  // Measures the null window again in a new, empty worker, and says whether it is the same.
  bool confirm_null() const;

  // What the entry has printed since this was last called.
  std::string take_output();

 private:
  Interval calibrate(WorkerProcess& worker) const;
  bool is_steady(const Interval& null) const;
  std::optional<Fault> finish(Order order, const CaseMessage* details);
  Fault bury_worker();
  // Where the worker says that an output is, unless that is neither its slot nor in the heap.
  std::optional<Range> stated_place(const Layout& layout, size_t slot) const;
  std::optional<Fault> make_row_major(const CaseData& data, const Buffer& sealed);

  Paths paths_;
  Device& device_;
  Options options_;
  std::unique_ptr<WorkerProcess> worker_;
  std::string dead_workers_output_;
  Interval null_;
  double slowest_window_us_ = 0;  // In this case.
  int assisted_in_a_row_ = 0;
  int calls_ = 0;  // In this case.
};

}  // namespace podium
