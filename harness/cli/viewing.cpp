// The commands that only read.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "cli/commands.h"
#include "report/table.h"
#include "report/views.h"
#include "store/store.h"

namespace podium {
namespace {

Json case_json(const Case& test) {
  Json json = {{"name", test.name},        {"ranked", test.ranked},    {"origin", test.origin()},
               {"devices", Json::array()}, {"params", Json::object()}, {"shapes", Json::object()},
               {"flops", test.flops},      {"bytes", test.bytes}};
  for (const DeviceKind kind : test.devices) json["devices"].push_back(to_string(kind));
  for (const auto& [name, value] : test.params) json["params"][name] = value;
  for (const CaseTensor& tensor : test.tensors) json["shapes"][tensor.name] = tensor.shape;
  return json;
}

Json summary_json(const Spec& spec) {
  return {{"schema_version", 1},     {"name", spec.name},   {"aliases", spec.aliases},
          {"version", spec.version}, {"title", spec.title}, {"folder", spec.folder.string()}};
}

std::string case_counts(const Spec& spec, DeviceKind kind) {
  const auto count = [&](bool ranked) {
    return std::ranges::count_if(
        spec.cases, [&](const Case& test) { return test.ranked == ranked && test.runs_on(kind); });
  };
  return fmt::format("{} + {}", count(false), count(true));
}

}  // namespace

ExitCode problems_command(Context& context) {
  Table table(
      {{"problem"}, {"cuda tests + ranked", Table::kNumber}, {"cpu", Table::kNumber}, {"title"}});
  Json all = Json::array();
  for (const Spec& spec : context.catalog.all()) {
    table.add({spec.name, case_counts(spec, DeviceKind::kCuda), case_counts(spec, DeviceKind::kCpu),
               spec.title});
    all.push_back(summary_json(spec));
  }
  context.console.say(table.terminal());
  context.console.json(json_text(all));
  return kSuccess;
}

ExitCode show_command(Context& context) {
  const Spec spec = context.catalog.find(context.options.problem);
  Json json = summary_json(spec);
  json["statement"] = statement(spec);
  for (const TensorSpec& tensor : spec.tensors) {
    json["tensors"].push_back({{"name", tensor.name},
                               {"role", to_string(tensor.role)},
                               {"dtype", to_string(tensor.dtype)},
                               {"shape", tensor.shape}});
  }
  for (const Case& test : spec.cases) json["cases"].push_back(case_json(test));
  context.console.say(spec_view(spec, json["statement"]));
  context.console.json(json_text(json));
  return kSuccess;
}

ExitCode rank_command(Context& context) {
  const Store store(context.paths.store());
  std::string problem = context.options.problem;
  std::vector<Report> reports = store.rankable(problem);
  // Results outlive a problem's folder, so a name in the store needs no spec.
  if (reports.empty() && !problem.empty()) {
    problem = context.catalog.find(problem).name;
    reports = store.rankable(problem);
  }
  if (const auto kind = context.asked_kind()) {
    std::erase_if(reports, [&](const Report& report) { return report.device.kind != *kind; });
  }
  std::vector<Ranking> rankings = rank_reports(reports);
  if (rankings.empty() && !problem.empty()) rankings.push_back({problem, {}});

  const std::string& format = context.options.format;
  if (format == "json") {
    if (context.options.json != "-") context.console.say(rankings_json(rankings));
  } else if (format == "csv") {
    context.console.say(rankings_csv(rankings));
  } else {
    std::vector<std::string> boards(rankings.size());
    std::ranges::transform(rankings, boards.begin(),
                           format == "table" ? ranking_view : ranking_markdown);
    context.console.say(boards.empty() ? "no entries yet: try `podium run`\n" : join(boards, "\n"));
  }
  context.console.json(rankings_json(rankings));
  return kSuccess;
}

}  // namespace podium
