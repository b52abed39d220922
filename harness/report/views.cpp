#include "report/views.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/table.h"

namespace podium {
namespace {

constexpr size_t kMostCasesShownWithOutput = 3;

std::string time_text(double us) { return fmt::format("{:.{}f}", us, us < 1000 ? 1 : 0); }

std::string spoken(Verdict verdict) { return replace_all(to_string(verdict), "_", " "); }

std::string error_text(const CaseReport& test) {
  return test.error ? fmt::format("{:.3g} of {:g}", *test.error, test.tolerance) : "";
}

std::string notes(const Timing& timing) {
  std::vector<std::string> words;
  if (timing.stop != to_string(Stop::kPrecise)) words.push_back(replace_all(timing.stop, "_", " "));
  if (timing.host_assisted) words.emplace_back("host-assisted");
  if (timing.void_samples > 0) words.push_back(fmt::format("{} void", timing.void_samples));
  return join(words, ", ");
}

Table timed_cases(const Report& report) {
  Table table({{"case"},
               {"median us", Table::kNumber},
               {"95% interval", Table::kNumber},
               {"samples", Table::kNumber},
               {"of roofline", Table::kNumber},
               {"error"},
               {"notes"}});
  for (const CaseReport& test : report.cases) {
    if (!test.timing || !test.time_us) continue;
    const double share = test.timing->share_of_bound;
    table.add({test.name, time_text(test.time_us->median),
               time_text(test.time_us->low) + " to " + time_text(test.time_us->high),
               std::to_string(test.timing->samples_us.size()),
               share > 0 ? fmt::format("{:.0f}%", 100 * share) : "", error_text(test),
               notes(*test.timing)});
  }
  return table;
}

Table failed_cases(const Report& report) {
  Table table({{"failed case"}, {"verdict"}, {"error"}});
  for (const CaseReport& test : report.cases) {
    if (test.verdict != Verdict::kAccepted)
      table.add({test.name, spoken(test.verdict), error_text(test)});
  }
  return table;
}

// What the entry printed: in the first failed case, or else in the first few.
std::string printed(const Report& report) {
  const bool accepted = report.verdict == Verdict::kAccepted;
  std::string text;
  size_t shown = 0;
  for (const CaseReport& test : report.cases) {
    if (!accepted && test.verdict == Verdict::kAccepted) continue;
    if (!test.output.empty() && shown++ < kMostCasesShownWithOutput) {
      text += fmt::format("printed in case {}:\n{}\n", test.name, indent(test.output, "  | "));
    }
    if (!accepted) break;
  }
  if (shown > kMostCasesShownWithOutput) text += "later cases printed too: see --case or --json\n";
  return text;
}

std::string board_title(const Ranking& ranking) {
  if (ranking.rows.empty()) return ranking.problem + ": no entries yet";
  const Report& first = ranking.rows.front().report;
  return fmt::format("{} (version {}, board {}) on {}", ranking.problem, first.problem_version,
                     first.board_hash.substr(0, 6), first.device.name);
}

Table board_table(const Ranking& ranking) {
  Table table({{"rank", Table::kNumber},
               {"name"},
               {"user"},
               {"score us", Table::kNumber},
               {"vs first", Table::kNumber},
               {"submitted"}});
  for (const auto& [rank, report] : ranking.rows) {
    table.add({std::to_string(rank), report.name, report.user, time_text(*report.score_us),
               fmt::format("{:.2f}x", *report.score_us / *ranking.rows.front().report.score_us),
               report.created_at.substr(0, 10)});
  }
  return table;
}

Table case_table(const Spec& spec, bool ranked) {
  Table table({{ranked ? "ranked case" : "test case"},
               {"devices"},
               {"origin"},
               {"GFLOP", Table::kNumber},
               {"MB", Table::kNumber},
               {"parameters"}});
  for (const Case& test : spec.cases) {
    if (test.ranked != ranked) continue;
    std::vector<std::string> devices, params;
    for (const DeviceKind kind : test.devices) devices.emplace_back(to_string(kind));
    for (const auto& [name, value] : test.params)
      params.push_back(fmt::format("{}={}", name, value));
    table.add({test.name, join(devices, ","), test.origin(),
               fmt::format("{:.3f}", test.flops / 1e9), fmt::format("{:.2f}", test.bytes / 1e6),
               join(params, " ")});
  }
  return table;
}

}  // namespace

std::string report_view(const Report& report) {
  const std::string where = report.device.name.empty() ? "" : " on " + report.device.name;
  std::string text =
      fmt::format("{}: {}, {}{}", spoken(report.verdict), report.problem, report.name, where);
  if (report.verdict == Verdict::kAccepted) {
    text +=
        fmt::format(": {} case{} passed", report.cases.size(), report.cases.size() == 1 ? "" : "s");
  }
  if (report.score_us) text += fmt::format(", score {} us", time_text(*report.score_us));
  text += "\n";
  if (!report.message.empty()) text += indent(report.message, "  ") + "\n";
  const auto failures = std::ranges::count_if(
      report.cases, [](const CaseReport& test) { return test.verdict != Verdict::kAccepted; });
  if (failures > 1) text += failed_cases(report).terminal();
  if (const Table timed = timed_cases(report); !timed.empty()) text += timed.terminal();
  return printable(text + printed(report));
}

std::string ranking_view(const Ranking& ranking) {
  return printable(board_title(ranking)) + "\n" +
         (ranking.rows.empty() ? "" : board_table(ranking).terminal());
}

std::string ranking_markdown(const Ranking& ranking) {
  return "### " + markdown_text(board_title(ranking)) + "\n" +
         (ranking.rows.empty() ? "" : "\n" + board_table(ranking).markdown());
}

std::string rankings_csv(const std::vector<Ranking>& rankings) {
  Table table({{"problem"},
               {"problem_version", Table::kNumber},
               {"device"},
               {"rank", Table::kNumber},
               {"name"},
               {"user"},
               {"score_us", Table::kNumber},
               {"created_at"},
               {"entry_hash"}});
  for (const Ranking& ranking : rankings) {
    for (const auto& [rank, report] : ranking.rows) {
      table.add({report.problem, std::to_string(report.problem_version), report.device.name,
                 std::to_string(rank), report.name, report.user,
                 fmt::format("{:.3f}", *report.score_us), report.created_at, report.entry_hash});
    }
  }
  return table.csv();
}

std::string spec_view(const Spec& spec, const std::string& statement) {
  Table tensors({{"tensor"}, {"role"}, {"type"}, {"shape"}, {""}}), params({{"parameter"}, {""}});
  for (const TensorSpec& tensor : spec.tensors) {
    tensors.add({tensor.name, to_string(tensor.role), to_string(tensor.dtype),
                 "[" + join(tensor.shape, ", ") + "]", tensor.about});
  }
  for (const auto& [name, about] : spec.params) params.add({name, about});
  std::string text = fmt::format("{} (version {}): {}\n\n{}\n", spec.name, spec.version, spec.title,
                                 indent(printable(statement), ""));
  for (const Table& table : {tensors, params, case_table(spec, false), case_table(spec, true)}) {
    if (!table.empty()) text += "\n" + table.terminal();
  }
  return printable(text);
}

}  // namespace podium
