#include "judge/case_judge.h"

#include <cmath>

#include "base/error.h"

namespace podium {
namespace {

constexpr size_t kSecretFullChecks = 3;  // And the fastest call, if it is not one of them.
constexpr uint64_t kHardCallOdds = 16;
constexpr double kCheapCheckMs = 3;
constexpr double kNoisyPatience = 3;  // Times the budget, spent trying to outnumber void samples.

}  // namespace

CaseJudge::CaseJudge(const Problem& problem, const Case& test, Device& device, Runner& runner,
                     const Job& job, uint64_t seed)
    : test_(test),
      device_(device),
      runner_(runner),
      job_(job),
      seed_(seed),
      bounds_(time_bounds(test.flops, test.bytes, problem.spec().peak_factor, device.facts())),
      hard_inputs_(job.upstream_only ? std::vector<Settings>() : test.hard_inputs),
      data_(problem, test, device, seed),
      sealed_(data_.new_outputs()),
      draws_(test.name) {
  report_.name = test.name;
  report_.origin = test.origin();
  report_.flops = test.flops;
  report_.bytes = test.bytes;
}

CaseReport CaseJudge::test() {
  std::vector<Planned> calls = {{&test_.inputs, seed_, true}};
  for (const Settings& hard : hard_inputs_) calls.push_back({&hard, seed_, true});
  calls.push_back({&test_.inputs, seed_ + kSeedStep, true});

  bool passing = set_up();
  for (size_t i = 0; passing && i < calls.size(); ++i) {
    passing = run(calls[i], i == 0 ? "" : "in a later call").has_value();
  }
  return finish();
}

CaseReport CaseJudge::time() {
  Samples samples(runner_.null_us());
  noisy_ = !runner_.null_is_steady();
  if (!set_up()) return finish();
  double events_us = 0;
  for (int i = 0; i < Runner::kWarmUps; ++i) {
    const auto result = run(secret_call(test_.inputs, false), "in a warm-up call");
    if (!result) return finish();
    samples.observe(result->window);
    events_us = result->events_us;
  }
  if (sample(samples)) summarise(samples, events_us);
  return finish();
}

bool CaseJudge::sample(Samples& samples) {
  constexpr const char* kPhase = "in a timed call";
  struct Fastest {
    Planned call;
    double time_us;
  };
  std::optional<Fastest> fastest;
  Buffer fastest_outputs = data_.new_outputs();

  std::vector<Planned> opening = opening_calls();
  double spent_s = 0;  // The opening's full checks are a fixed cost, outside the budget.
  for (std::optional<Stop> stop; !stop;) {
    const bool is_opening = !opening.empty();
    Planned call = is_opening ? opening.back() : later_call();
    if (is_opening) opening.pop_back();
    const Stopwatch watch;
    const auto result = run(call, kPhase);
    if (!result) return false;
    if (!(is_opening && call.in_full)) spent_s += watch.seconds();

    const WindowResult& window = result->window;
    if (const auto fault = judge_window(window)) return fail(*fault, kPhase, call.seed);
    if (is_hard(call)) {
      samples.observe(window);
    } else {
      samples.add(window);
      if (!fastest || samples.time_of(window) < fastest->time_us) {
        call.in_full = !last_check_sampled_;
        fastest = {call, samples.time_of(window)};
        std::swap(sealed_, fastest_outputs);
      }
    }
    if (!opening.empty()) continue;
    if (!samples.too_many_void()) {
      stop = rule_.decide(samples.valid_us(), spent_s);
    } else if (spent_s >= kNoisyPatience * rule_.budget_s) {
      stop = Stop::kTimeBudget;
    }
    if (stop) stop_ = *stop;
  }

  if (fastest->call.in_full) return true;
  fastest->call.in_full = true;
  --report_.sampled_checks;
  data_.make_inputs(*fastest->call.settings, fastest->call.seed);
  return check(fastest->call, fastest_outputs, "in the fastest timed call");
}

// A window shorter than null means that done was forged, or else that the null window was wrong.
std::optional<Fault> CaseJudge::judge_window(const WindowResult& window) {
  const double shortfall_us = runner_.null_us() - window.window_us;
  if (noisy_ || device_.facts().kind == DeviceKind::kCpu ||
      shortfall_us <= device_.clock().cheat_bound_us) {
    return std::nullopt;
  }
  noisy_ = !runner_.confirm_null();
  if (noisy_) return std::nullopt;
  return Fault{Verdict::kRuleViolation,
               fmt::format("done was raised {:.1f} us sooner than a call with no work can raise it",
                           shortfall_us)};
}

// The calls that every timed case gets, in a secret order.
std::vector<CaseJudge::Planned> CaseJudge::opening_calls() {
  std::vector<Planned> calls;
  for (size_t i = 0; i < rule_.least_samples; ++i) {
    calls.push_back(secret_call(test_.inputs, i < kSecretFullChecks));
  }
  for (const Settings& hard : hard_inputs_) calls.push_back(secret_call(hard, true));
  for (size_t i = calls.size(); i > 1; --i) std::swap(calls[i - 1], calls[draws_.below(i)]);
  return calls;
}

CaseJudge::Planned CaseJudge::later_call() {
  const bool hard = !hard_inputs_.empty() && draws_.below(kHardCallOdds) == 0;
  return secret_call(hard ? hard_inputs_[draws_.below(hard_inputs_.size())] : test_.inputs,
                     cheapest_full_check_ms_ <= kCheapCheckMs);
}

CaseJudge::Planned CaseJudge::secret_call(const Settings& settings, bool in_full) {
  return {&settings, draws_.seed_beside(seed_), in_full};
}

bool CaseJudge::set_up() {
  const auto fault = runner_.set_up(data_);
  return !fault || fail(*fault, "in set-up", seed_);
}

std::optional<CallResult> CaseJudge::run(const Planned& call, const char* phase) {
  data_.make_inputs(*call.settings, call.seed);
  if (is_hard(call)) {
    ++report_.hard_calls;
    phase = "in a call with hard values";
  }
  const auto outcome = runner_.call(data_, sealed_);
  if (const auto* fault = std::get_if<Fault>(&outcome)) {
    fail(*fault, phase, call.seed);
    return std::nullopt;
  }
  if (!check(call, sealed_, phase)) return std::nullopt;
  return std::get<CallResult>(outcome);
}

bool CaseJudge::check(const Planned& call, const Buffer& outputs, const char* phase) {
  const auto sample =
      call.in_full ? std::nullopt : std::optional(Key{draws_.next(), draws_.next()});
  Checked checked = data_.check(outputs, sample);
  if (!checked.passed && checked.sampled) {
    // Describe the whole output, as the rerun will.
    if (Checked whole = data_.check(outputs, std::nullopt); !whole.passed) checked = whole;
  }
  last_check_sampled_ = checked.sampled;
  ++(checked.sampled ? report_.sampled_checks : report_.full_checks);
  if (!checked.sampled) {
    cheapest_full_check_ms_ = std::min(cheapest_full_check_ms_, checked.milliseconds);
    report_.full_check_ms = std::round(cheapest_full_check_ms_ * 100) / 100;
  }
  if (!checked.passed || !report_.error ||
      checked.error * report_.tolerance > *report_.error * checked.limit) {
    report_.error = std::isfinite(checked.error) ? std::optional(checked.error) : std::nullopt;
    report_.tolerance = checked.limit;
  }
  return checked.passed || fail({Verdict::kWrongAnswer, checked.message}, phase, call.seed);
}

void CaseJudge::summarise(const Samples& samples, double events_us) {
  Timing timing = samples.summary();
  Interval time = median_interval(timing.samples_us);
  time.median = to_nanosecond(time.median);
  timing.worker_events_us = std::isfinite(events_us) ? to_nanosecond(events_us) : 0;
  timing.stop = to_string(stop_);
  timing.ranked_us = std::max(time.median, device_.clock().cheat_bound_us);
  timing.roofline_us = bounds_.roofline_us;
  timing.floor_us = bounds_.floor_us;
  timing.share_of_bound = bounds_.roofline_us / timing.ranked_us;
  noisy_ = noisy_ || samples.too_many_void();
  if (!noisy_ && timing.ranked_us < bounds_.floor_us) {
    fail({Verdict::kRuleViolation,
          fmt::format("{:.1f} us is less than the {:.1f} us that any legal method needs here",
                      time.median, bounds_.floor_us)},
         "when timed", seed_);
    return;
  }
  report_.time_us = time;
  report_.timing = timing;
}

bool CaseJudge::fail(const Fault& fault, const char* phase, uint64_t seed) {
  report_.verdict = fault.verdict;
  report_.message = fmt::format("case {}, seed {}{}{}: {}\n  rerun: {} --case {} --seed {}",
                                test_.name, seed, *phase == '\0' ? "" : ", ", phase, fault.message,
                                job_.rerun_command, test_.name, seed);
  return false;
}

CaseReport CaseJudge::finish() {
  report_.output = runner_.take_output();
  return report_;
}

}  // namespace podium
