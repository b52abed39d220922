#include "judge/audit.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "judge/case_data.h"
#include "judge/catalog.h"

namespace podium {
namespace {

void record(Margin& margin, const std::string& case_name, bool passed, double error, double limit) {
  const double share = error == 0 ? 0 : std::isnan(error) ? HUGE_VAL : error / limit;
  ++margin.cases;
  margin.failed_cases += passed ? 0 : 1;
  if (margin.worst_case.empty() || share > margin.worst_share) {
    margin.worst_share = share;
    margin.worst_case = case_name;
  }
}

std::string input_hash(CaseData& data, uint64_t seed) {
  data.make_inputs(data.test().inputs, seed);
  Hasher hasher;
  for (const Slot& slot : data.layout().slots) {
    if (slot.tensor->role != PODIUM_OUTPUT) hasher.add(data.read(slot, nullptr));
  }
  return hasher.hex();
}

void audit_seeds(Audit& audit, const Problem& problem, CaseData& data, Device& device,
                 uint64_t seed) {
  const std::string& name = data.test().name;
  const std::string other = input_hash(data, seed + kSeedStep), hash = input_hash(data, seed);
  CaseData again(problem, data.test(), device, seed);
  audit.input_hashes.emplace_back(name, hash);
  if (input_hash(again, seed) != hash)
    audit.seed_faults.push_back(name + ": one seed gave two inputs");
  if (other == hash) audit.seed_faults.push_back(name + ": two seeds gave the same inputs");
}

void audit_solvers(Audit& audit, Judge& judge, const Spec& spec,
                   const std::vector<const Case*>& cases, uint64_t seed) {
  const Problem problem = judge.load_problem(spec);
  const std::span<const PodiumSolver> solvers = problem.solvers(judge.compiler());
  audit.margins.resize(solvers.size());
  for (size_t i = 0; i < solvers.size(); ++i) {
    audit.margins[i].name = printable(solvers[i].name);
    audit.margins[i].honest = solvers[i].honest != 0;
  }

  const FileLock claim = judge.claim_device();
  for (const Case* test : cases) {
    judge.progress()(fmt::format("{}: mutants on {}", spec.name, test->name));
    const bool thorough = !test->ranked || cases.front()->ranked;
    require_room(*test, judge.device());
    CaseData data(problem, *test, judge.device(), seed);
    if (thorough) audit_seeds(audit, problem, data, judge.device(), seed);
    data.make_inputs(test->inputs, seed);
    for (size_t i = 0; i < (thorough ? solvers.size() : 1); ++i) {
      const Buffer outputs = data.new_outputs();
      data.solve(solvers[i], outputs);
      const Checked checked = data.check(outputs, std::nullopt);
      Margin& margin = audit.margins[i];
      record(margin, test->name, checked.passed, checked.error, checked.limit);
      if (margin.honest && !checked.passed && margin.message.empty()) {
        margin.message = fmt::format("case {}: {}", test->name, checked.message);
      }
    }
  }
}

// An entry that the problem ships, and the cases that it must pass.
struct Control {
  std::string name;
  fs::path path;
  Source source;
  std::vector<std::string> cases;
};

std::vector<Control> find_controls(const Spec& spec, DeviceKind kind,
                                   const std::vector<const Case*>& cases, const Job& job) {
  std::vector<std::string> names(cases.size());
  std::ranges::transform(cases, names.begin(), &Case::name);
  std::vector<Control> controls;
  for (const fs::path& path : house_entries(spec, kind)) {
    if (is_python_file(path)) continue;  // They compile for minutes; `run` judges them.
    controls.push_back({"entry " + default_entry_name(path), path, load_entry(path), names});
  }
  const fs::path first =
      spec.folder / "starters" / (kind == DeviceKind::kCpu ? "starter.cpp" : "starter.cu");
  if (fs::exists(first)) controls.push_back({"starter", first, load_entry(first), job.cases});
  return controls;
}

void audit_control(Audit& audit, Judge& judge, const Spec& spec, const Control& control, Job job) {
  job.name = control.name;
  job.cases = control.cases;
  job.rerun_command = fmt::format("podium test {} {}", shell_quote(spec.folder.string()),
                                  shell_quote(control.path.string()));
  const Report report = judge.judge(spec, control.source, job);
  if (report.verdict == Verdict::kUnsupported) return;
  if (report.verdict == Verdict::kJudgeError) throw JudgeError("{}", report.message);
  Margin& margin = audit.margins.emplace_back();
  margin.name = control.name;
  margin.message = report.message;
  for (const CaseReport& test : report.cases) {
    record(margin, test.name, test.verdict == Verdict::kAccepted, test.error.value_or(HUGE_VAL),
           test.tolerance);
  }
}

}  // namespace

bool Audit::passed() const {
  return seed_faults.empty() && std::ranges::all_of(margins, &Margin::as_expected) &&
         !std::ranges::all_of(margins, &Margin::honest);
}

std::vector<Audit> audit_problems(Judge& judge, const std::vector<Spec>& specs, const Job& job) {
  const DeviceFacts& device = judge.device().facts();
  Job everything = job;
  everything.mode = Mode::kBench;
  std::vector<std::vector<Control>> controls(specs.size());
  std::vector<const Spec*> problems;
  std::vector<const Source*> sources;
  for (size_t i = 0; i < specs.size(); ++i) {
    controls[i] =
        find_controls(specs[i], device.kind, select_cases(specs[i], everything, device.kind), job);
    problems.push_back(&specs[i]);
    for (const Control& control : controls[i]) sources.push_back(&control.source);
  }
  judge.precompile(problems, sources, true);

  std::vector<Audit> audits(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    audits[i].problem = specs[i].name;
    audits[i].device = device;
    audit_solvers(audits[i], judge, specs[i], select_cases(specs[i], everything, device.kind),
                  job.seed);
    for (const Control& control : controls[i])
      audit_control(audits[i], judge, specs[i], control, job);
  }
  return audits;
}

std::string dump_case(Judge& judge, const Spec& spec, const Case& test, uint64_t seed) {
  // Indexed by PodiumDtype. The format has no type for a pair of 4-bit floats.
  constexpr const char* kTypes[] = {"F64", "F32", "F16",     "BF16", "I64",
                                    "I32", "U8",  "F8_E4M3", "U8"};
  judge.precompile({&spec}, {}, true);
  const Problem problem = judge.load_problem(spec);
  const FileLock claim = judge.claim_device();
  require_room(test, judge.device());
  CaseData data(problem, test, judge.device(), seed);
  data.make_inputs(test.inputs, seed);
  const Buffer outputs = data.new_outputs();
  data.solve(problem.solvers(judge.compiler()).front(), outputs);

  // Names are identifiers, so none needs escaping.
  std::vector<std::string> params;
  for (const auto& [name, value] : test.params)
    params.push_back(fmt::format(R"("{}":"{}")", name, value));
  std::string header = R"({"__metadata__":{)" + join(params, ",") + "}", body;
  std::vector<Slot> slots = data.layout().slots;  // Widest first, so that every tensor is aligned.
  std::ranges::stable_sort(slots, std::greater(),
                           [](const Slot& s) { return s.tensor->element_bytes(); });
  for (const Slot& slot : slots) {
    std::vector<std::string> shape;
    for (const int64_t size : slot.tensor->shape) shape.push_back(std::to_string(size));
    header += fmt::format(R"(,"{}":{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})",
                          slot.tensor->name, kTypes[slot.tensor->dtype], join(shape, ","),
                          body.size(), body.size() + slot.data.size());
    body += data.read(slot, outputs);
  }
  header += "}";
  header.resize((header.size() + 7) / 8 * 8, ' ');
  const uint64_t length = header.size();
  return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + body;
}

}  // namespace podium
