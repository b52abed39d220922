// Judges one case of one entry.
#pragma once

#include "judge/runner.h"
#include "judge/samples.h"
#include "model/job.h"
#include "model/report.h"

namespace podium {

class CaseJudge {
 public:
  // The runner's entry is loaded. `seed` gives the weights and the untimed inputs.
  CaseJudge(const Problem& problem, const Case& test, Device& device, Runner& runner,
            const Job& job, uint64_t seed);

  // Two calls on different inputs, and one for each hard kind, all checked in full.
  CaseReport test();

  // Timed calls on secret inputs, every one checked.
  CaseReport time();

  bool noisy() const { return noisy_; }

 private:
  struct Planned {
    const Settings* settings;
    uint64_t seed;
    bool in_full;
  };

  // Each of these records the first fault in the report, and then returns false or nothing.
  bool set_up();
  std::optional<CallResult> run(const Planned& call, const char* phase);
  bool check(const Planned& call, const Buffer& outputs, const char* phase);
  bool sample(Samples& samples);
  bool fail(const Fault& fault, const char* phase, uint64_t seed);

  std::optional<Fault> judge_window(const WindowResult& window);
  std::vector<Planned> opening_calls();
  Planned later_call();
  Planned secret_call(const Settings& settings, bool in_full);
  bool is_hard(const Planned& call) const { return call.settings != &test_.inputs; }
  void summarise(const Samples& samples, double events_us);
  CaseReport finish();

  const Case& test_;
  Device& device_;
  Runner& runner_;
  const Job& job_;
  uint64_t seed_;
  TimeBounds bounds_;
  std::vector<Settings> hard_inputs_;
  CaseData data_;
  Buffer sealed_;
  SecretDraws draws_;
  StoppingRule rule_;
  Stop stop_ = Stop::kTimeBudget;
  CaseReport report_;
  double cheapest_full_check_ms_ = 1e300;
  bool last_check_sampled_ = false;
  bool noisy_ = false;
};

}  // namespace podium
