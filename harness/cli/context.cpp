#include "cli/context.h"

#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "base/text.h"

namespace podium {
namespace {

constexpr size_t kMaxNameCharacters = 100;

// N of "cuda:N"; 0 for the other forms.
int gpu_index(const std::string& device) {
  if (device == "auto" || device == "cpu" || device == "cuda") return 0;
  int index = -1;
  const char* end = device.data() + device.size();
  if (!device.starts_with("cuda:") || std::from_chars(&device[5], end, index).ptr != end ||
      index < 0) {
    throw UsageError("--device: expected auto, cpu, cuda or cuda:N, found '{}'", device);
  }
  return index;
}

// A path that no option parser will take for a flag.
std::string as_argument(const std::string& path) {
  return shell_quote(path.starts_with('-') ? "./" + path : path);
}

}  // namespace

Context::Context(Options options)
    : options(std::move(options)),
      paths(Paths::discover()),
      catalog(paths),
      console(this->options.json) {
  gpu_index(this->options.device);
}

std::optional<DeviceKind> Context::asked_kind() const {
  if (options.device == "auto") return std::nullopt;
  return options.device == "cpu" ? DeviceKind::kCpu : DeviceKind::kCuda;
}

Judge& Context::judge_for(DeviceKind kind) {
  std::unique_ptr<Judge>& judge = judges_[kind];
  if (!judge) {
    judge = std::make_unique<Judge>(
        paths, kind == DeviceKind::kCpu ? open_cpu() : open_cuda(gpu_index(options.device)),
        [this](const std::string& text) { console.progress(text); });
  }
  return *judge;
}

Judge& Context::default_judge() {
  if (const auto kind = asked_kind()) return judge_for(*kind);
  if (has_no_gpu_) return judge_for(DeviceKind::kCpu);
  try {
    return judge_for(DeviceKind::kCuda);
  } catch (const JudgeError& error) {
    has_no_gpu_ = true;
    console.note(fmt::format("using the CPU: {}", error.what()));
    return judge_for(DeviceKind::kCpu);
  }
}

Judge& Context::judge_of(const Source& source) {
  const auto required = source.required_device();
  return required && !asked_kind() ? judge_for(*required) : default_judge();
}

Report Context::judge(const Spec& spec, const Entry& entry, Job job) {
  job.name = entry.name;
  const std::string& problem = options.problem.empty() ? spec.name : options.problem;
  job.rerun_command =
      fmt::format("podium test {} {}", as_argument(problem), as_argument(entry.path));
  if (options.device != "auto") job.rerun_command += " --device " + options.device;
  if (job.time_limit_s != Job().time_limit_s) {
    job.rerun_command += fmt::format(" --time-limit {}", job.time_limit_s);
  }

  if (job.memory_limit_mib != Job().memory_limit_mib) {
    job.rerun_command += fmt::format(" --memory-limit {}", job.memory_limit_mib);
  }

  Judge* judge = nullptr;
  try {
    judge = &judge_of(entry.source);
  } catch (const JudgeError& error) {
    // With no GPU asked for, it is the entry that needs another machine.
    const bool entry_asked = !asked_kind() && entry.source.required_device() == DeviceKind::kCuda;
    Report report = blank_report(spec, entry.source, job);
    report.verdict = entry_asked ? Verdict::kUnsupported : Verdict::kJudgeError;
    report.message =
        fmt::format("{}{}", entry_asked ? "this entry needs a GPU, but " : "", error.what());
    return report;
  }
  return judge->judge(spec, entry.source, job);
}

void Context::precompile(const std::vector<const Spec*>& specs, const std::vector<Entry>& entries) {
  std::vector<const Source*> sources(entries.size());
  std::ranges::transform(entries, sources.begin(),
                         [](const Entry& entry) { return &entry.source; });
  try {
    judge_of(*sources.front()).precompile(specs, sources);
  } catch (const JudgeError&) {
    // Judging meets the same error, and puts it in the report.
  }
}

void require_name(const std::string& text, const char* what) {
  if (text.find_first_not_of(' ') == std::string::npos || printable(text) != text ||
      text.find_first_of("\n\t") != std::string::npos ||
      character_count(text) > kMaxNameCharacters) {
    throw UsageError("{} must be 1 to {} printable characters on one line", what,
                     kMaxNameCharacters);
  }
}

Entry read_entry(const fs::path& path) {
  Source source = load_entry(path);
  return {path, std::move(source), printable(default_entry_name(path))};
}

ExitCode exit_code(const std::vector<Report>& reports) {
  const auto any = [&](auto holds) { return std::ranges::any_of(reports, holds); };
  if (any([](const Report& report) { return report.verdict == Verdict::kJudgeError; }))
    return kOurFault;
  if (any([](const Report& report) { return report.verdict != Verdict::kAccepted; }))
    return kRejected;
  return any(&Report::noisy) ? kTooNoisy : kSuccess;
}

}  // namespace podium
