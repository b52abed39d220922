#include "judge/judge.h"

#include <algorithm>
#include <ctime>
#include <mutex>

#include "base/error.h"
#include "base/parallel.h"
#include "base/text.h"
#include "judge/case_judge.h"

namespace podium {
namespace {

constexpr int kMostTimeLimits = 2;  // An entry that hangs on every case must not cost minutes.

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  char text[32];
  return {text, std::strftime(text, sizeof text, "%FT%TZ", gmtime_r(&now, &parts))};
}

bool is_timed(const Case& test, const Job& job) { return test.ranked && job.mode != Mode::kTest; }

void reject(Report& report, const Fault& fault) {
  report.verdict = fault.verdict;
  report.message = fault.message;
}

// Gives the report the verdict of its first failed case, or its score.
void conclude(Report& report, const Spec& spec, size_t planned_cases) {
  std::vector<const CaseReport*> failed;
  std::vector<double> times_us;
  for (const CaseReport& test : report.cases) {
    if (test.verdict != Verdict::kAccepted) failed.push_back(&test);
    if (test.timing) times_us.push_back(test.timing->ranked_us);
  }
  if (failed.empty()) {
    if (!times_us.empty()) report.score_us = geometric_mean(times_us);
    if (report.noisy) {
      report.message =
          "too noisy to rank: other work had the GPU while the entry or the clock was measured";
    }
    return;
  }
  reject(report, {failed[0]->verdict, failed[0]->message});
  if (planned_cases > 1) {
    report.message += fmt::format("\n  {} of {} cases failed", failed.size(), planned_cases);
  }
  if (const size_t left = planned_cases - report.cases.size(); left > 0) {
    report.message += fmt::format("; {} more were not run", left);
  }
  const auto extended = [](const CaseReport* test) { return test->origin == "extended"; };
  if (std::ranges::any_of(spec.cases, &Case::upstream) && std::ranges::all_of(failed, extended)) {
    report.message += "\n  only podium's extended cases failed; --upstream runs without them";
  }
}

}  // namespace

Report blank_report(const Spec& spec, const Source& entry, const Job& job) {
  Report report;
  report.problem = spec.name;
  report.name = job.name;
  report.user = job.user;
  report.mode = to_string(job.mode);
  report.created_at = utc_now();
  report.podium_version = PODIUM_VERSION;
  report.problem_version = spec.version;
  report.entry_hash = entry.hash();
  report.device.kind = entry.required_device().value_or(DeviceKind::kCpu);
  if (job.mode != Mode::kSubmit) report.seed = job.seed;
  return report;
}

std::vector<const Case*> select_cases(const Spec& spec, const Job& job, DeviceKind kind) {
  for (const std::string& name : job.cases) {
    const Case& test = spec.find_case(name);
    if (!test.runs_on(kind)) {
      throw UsageError("the case {} does not run on the {} device", name, to_string(kind));
    }
  }
  std::vector<const Case*> cases;
  for (const Case& test : spec.cases) {
    const bool chosen = job.cases.empty() ? test.upstream || !job.upstream_only
                                          : std::ranges::count(job.cases, test.name) > 0;
    if (chosen && test.runs_on(kind)) cases.push_back(&test);
  }
  if (cases.empty()) {
    throw UsageError("{} has no {}cases for the {} device", spec.name,
                     job.upstream_only ? "upstream " : "", to_string(kind));
  }
  const auto ranked = std::stable_partition(cases.begin(), cases.end(), std::not_fn(&Case::ranked));
  if (job.mode == Mode::kSubmit && ranked == cases.end()) {
    throw UsageError("{} has no ranked cases for the {} device", spec.name, to_string(kind));
  }
  if (job.mode == Mode::kTest && job.cases.empty() && ranked != cases.begin()) {
    cases.erase(ranked, cases.end());
  }
  return cases;
}

Judge::Judge(Paths paths, std::unique_ptr<Device> device, Progress progress)
    : paths_(std::move(paths)),
      device_(std::move(device)),
      compiler_(paths_, device_->facts()),
      progress_(std::move(progress)) {}

void Judge::precompile(const std::vector<const Spec*>& specs,
                       const std::vector<const Source*>& entries, bool with_solvers) {
  std::mutex mutex;
  std::vector<std::function<void()>> tasks;
  for (const Source* entry : entries) {
    if (!entry->runs_on(device_->facts().kind) || compiled_.contains(entry->hash())) continue;
    tasks.emplace_back([&, entry] {
      const auto result = compiler_.compile(*entry, PluginKind::kEntry);
      const std::lock_guard lock(mutex);
      compiled_.emplace(entry->hash(), result);
    });
  }
  for (const Spec* spec : specs) {
    tasks.emplace_back([&, spec] { Problem::precompile(*spec, compiler_, PluginKind::kProblem); });
    if (!with_solvers) continue;
    tasks.emplace_back([&, spec] { Problem::precompile(*spec, compiler_, PluginKind::kSolvers); });
  }
  progress_("compiling");
  parallel_for(tasks.size(), [&](size_t i) { tasks[i](); });
}

Problem Judge::load_problem(const Spec& spec) const {
  return {spec, paths_, compiler_, device_->facts().kind};
}

FileLock Judge::claim_device() const {
  return FileLock(fmt::format("/tmp/podium-{}.lock", device_->identity()),
                  [&] { progress_("waiting for another podium to leave " + device_->address()); });
}

Report Judge::judge(const Spec& spec, const Source& entry, const Job& job) {
  const DeviceKind kind = device_->facts().kind;
  Report report = blank_report(spec, entry, job);
  report.board_hash = spec.board_hash(kind);
  report.device = device_->facts();
  report.clock = device_->clock();
  report.compiler = compiler_.version();
  report.sandbox = active_layers(paths_);
  if (!entry.runs_on(kind)) {
    reject(report, {Verdict::kUnsupported,
                    fmt::format("this entry needs the {} device, not {}",
                                to_string(entry.required_device().value()), device_->address())});
    return report;
  }
  const std::vector<const Case*> cases = select_cases(spec, job, kind);

  try {
    precompile({&spec}, {&entry});
    const auto& compiled = compiled_.at(report.entry_hash);
    if (const auto* fault = std::get_if<Fault>(&compiled)) {
      reject(report, *fault);
      return report;
    }
    const auto& plugin = std::get<Plugin>(compiled);
    const Problem problem = load_problem(spec);
    report.compiler = plugin.compiler;
    report.compiler_flags = plugin.flags;
    report.problem_hash = problem.hash();
    judge_cases(problem, plugin, cases, job, report);
  } catch (const JudgeError& error) {
    reject(report, {Verdict::kJudgeError, printable(error.what())});
  }
  return report;
}

void Judge::judge_cases(const Problem& problem, const Plugin& plugin,
                        const std::vector<const Case*>& cases, const Job& job,
                        Report& report) const {
  const FileLock claim = claim_device();
  const Case& largest =
      **std::ranges::max_element(cases, {}, [](const Case* test) { return Layout(*test).bytes(); });
  report.device_bytes = static_cast<int64_t>(require_room(largest, *device_));
  WorkerProgram program = worker_program(paths_, *device_, plugin, Layout(largest).bytes(),
                                         problem.spec().folder, job.user);
  program.memory_bytes = job.memory_limit_mib << 20;
  Runner runner(paths_, *device_, {program, job.time_limit_s, is_timed(*cases.back(), job)});

  int failures = 0, time_limits = 0;
  for (const Case* test : cases) {
    const bool timed = is_timed(*test, job);
    if ((timed && failures > 0) || time_limits >= kMostTimeLimits) break;
    progress_(fmt::format("{} {}: {} {} ({} of {})", report.problem, job.name,
                          timed ? "timing" : "checking", test->name, report.cases.size() + 1,
                          cases.size()));
    if (const auto fault = runner.load()) {
      const std::string output = runner.take_output();
      reject(report, {fault->verdict, "while loading the entry: " + fault->message +
                                          (output.empty() ? "" : "\n" + indent(output, "  | "))});
      return;
    }
    const uint64_t seed = job.mode == Mode::kSubmit ? SecretDraws(test->name).next() : job.seed;
    CaseJudge judge(problem, *test, *device_, runner, job, seed);
    const CaseReport& result = report.cases.emplace_back(timed ? judge.time() : judge.test());
    report.noisy = report.noisy || judge.noisy();
    failures += result.verdict == Verdict::kAccepted ? 0 : 1;
    time_limits += result.verdict == Verdict::kTimeLimit ? 1 : 0;
  }
  conclude(report, problem.spec(), cases.size());
}

}  // namespace podium
