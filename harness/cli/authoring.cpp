// The commands that start an entry or a problem, and that test a problem.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "judge/audit.h"
#include "report/table.h"

namespace podium {
namespace {

constexpr std::string_view kTemplateName = "my_problem";

std::string language_of(const fs::path& file) {
  const std::string extension = lowercase(file.extension());
  if (is_unit(file)) return is_cuda_unit(file) ? "cuda" : "cpp";
  return extension == ".py" ? "python" : extension == ".ptx" ? "ptx" : "";
}

// The folder's name, in the characters that a spec allows.
std::string problem_name_for(const fs::path& folder) {
  constexpr size_t kLongest = 63;
  std::string name =
      fs::weakly_canonical(fs::absolute(folder) / "spec.json").parent_path().filename();
  std::ranges::replace_if(
      name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  name.erase(0, name.find_first_not_of("_-"));
  return name.empty() ? std::string(kTemplateName) : name.substr(0, kLongest);
}

std::string audit_view(const Audit& audit) {
  Table table({{"solver"},
               {"must"},
               {"failed", Table::kNumber},
               {"worst error / limit", Table::kNumber},
               {"in case"},
               {""}});
  std::string details;
  for (const Margin& margin : audit.margins) {
    table.add({margin.name, margin.honest ? "pass" : "fail",
               fmt::format("{} of {}", margin.failed_cases, margin.cases),
               fmt::format("{:.3g}", margin.worst_share), margin.worst_case,
               margin.as_expected() ? "ok" : "WRONG"});
    if (!margin.message.empty())
      details += indent(margin.name + ": " + margin.message, "  ") + "\n";
  }
  for (const std::string& fault : audit.seed_faults) details += "  " + fault + "\n";
  if (audit.seed_faults.empty()) details += "  seeds repeat, and different seeds differ\n";
  if (std::ranges::all_of(audit.margins, &Margin::honest))
    details += "  mutants.cpp has no wrong solver\n";
  return fmt::format("{}: {} on {}\n{}{}", audit.passed() ? "passed" : "failed", audit.problem,
                     audit.device.name, table.terminal(), details);
}

Json audit_json(const Audit& audit) {
  Json json = {{"schema_version", 1},           {"problem", audit.problem},
               {"passed", audit.passed()},      {"device", to_json(audit.device)},
               {"margins", Json::array()},      {"seed_faults", audit.seed_faults},
               {"input_hashes", Json::object()}};
  for (const Margin& margin : audit.margins) {
    json["margins"].push_back({{"name", margin.name},
                               {"honest", margin.honest},
                               {"as_expected", margin.as_expected()},
                               {"cases", margin.cases},
                               {"failed_cases", margin.failed_cases},
                               {"worst_share", margin.worst_share},
                               {"worst_case", margin.worst_case},
                               {"message", margin.message}});
  }
  for (const auto& [name, hash] : audit.input_hashes) json["input_hashes"][name] = hash;
  return json;
}

}  // namespace

ExitCode init_command(Context& context) {
  const Options& options = context.options;
  const Spec spec = context.catalog.find(options.problem);
  const bool to_stdout = options.output.empty() || options.output == "-";
  const std::string implied = to_stdout ? "" : language_of(options.output);
  const std::string language = options.language.empty() ? implied : options.language;
  if (language.empty()) throw UsageError("say which language, with --lang cpp, cuda or python");
  const fs::path file = starter(spec, language);
  const std::string text = read_text(file, kMaxSourceBytes);
  if (to_stdout) {
    context.console.say(text);
    return kSuccess;
  }
  if (implied != language) {
    throw UsageError("the name of a {} entry ends in {}, unlike {}", language,
                     file.extension().string(), options.output);
  }
  require_writable(options.output);
  if (fs::exists(options.output) && !options.force) {
    throw UsageError("{} exists; choose another name, or add --force", options.output);
  }
  write_file(options.output, text);
  context.console.say(
      printable(fmt::format("wrote {}\nnext: podium test {} {}\n", options.output,
                            shell_quote(options.problem), shell_quote(options.output))));
  return kSuccess;
}

ExitCode problem_new_command(Context& context) {
  const fs::path folder = context.options.output,
                 model = context.paths.share() / "templates/problem";
  if (folder.empty() ||
      (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))) {
    throw UsageError("'{}' is not a new or empty folder", folder.string());
  }
  const std::string name = problem_name_for(folder);
  for (const auto& item : fs::recursive_directory_iterator(model)) {
    if (item.is_directory()) continue;
    write_file(folder / item.path().lexically_relative(model),
               replace_all(read_text(item, kMaxSourceBytes), kTemplateName, name));
  }
  const std::string argument = (folder.is_absolute() ? folder : "." / folder).string();
  context.console.say(
      printable(fmt::format("wrote the problem {} to {}\nnext: podium problem check {}\n", name,
                            folder.string(), shell_quote(argument))));
  return kSuccess;
}

ExitCode problem_check_command(Context& context) {
  std::vector<Spec> specs;
  for (const std::string& name : context.options.problems)
    specs.push_back(context.catalog.find(name));
  Judge& judge = context.default_judge();
  Json all = Json::array();
  bool passed = true;
  for (const Audit& audit : audit_problems(judge, specs, context.options.job)) {
    context.console.say(audit_view(audit));
    all.push_back(audit_json(audit));
    passed = passed && audit.passed();
  }
  context.console.json(json_text(all.size() == 1 ? all[0] : all));
  return passed ? kSuccess : kRejected;
}

ExitCode problem_dump_command(Context& context) {
  const Options& options = context.options;
  const Spec spec = context.catalog.find(options.problem);
  const Case& test = spec.find_case(options.job.cases.front());
  require_writable(options.output);
  write_file(options.output, dump_case(context.default_judge(), spec, test, options.job.seed));
  return kSuccess;
}

}  // namespace podium
