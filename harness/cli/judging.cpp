// The commands that judge entries.
#include <pwd.h>

#include <algorithm>

#include "base/error.h"
#include "cli/commands.h"
#include "report/views.h"
#include "store/store.h"

namespace podium {
namespace {

std::string login_name() {
  if (const auto user = environment("USER")) return *user;
  const passwd* account = getpwuid(getuid());
  return account != nullptr ? account->pw_name : fmt::format("uid-{}", getuid());
}

Job job_of(const Context& context, Mode mode, const std::string& user) {
  Job job = context.options.job;
  job.mode = mode;
  job.user = user;
  return job;
}

// The stored board that `report` belongs to.
Ranking board_of(const Store& store, const Report& report) {
  for (Ranking& ranking : rank_reports(store.rankable(report.problem))) {
    if (on_one_board(ranking.rows.front().report, report)) return std::move(ranking);
  }
  return {report.problem, {}};
}

ExitCode judge_unranked(Context& context, Mode mode) {
  const Spec spec = context.catalog.find(context.options.problem);
  const Job job = job_of(context, mode, login_name());
  for (const std::string& name : job.cases) spec.find_case(name);
  std::vector<Entry> entries;
  for (const std::string& path : context.options.entries) entries.push_back(read_entry(path));
  if (entries.size() > 1) context.precompile({&spec}, entries);

  std::vector<Report> reports;
  for (const Entry& entry : entries) {
    reports.push_back(context.judge(spec, entry, job));
    context.console.say(report_view(reports.back()));
  }
  context.console.json(reports_json(reports));
  return exit_code(reports);
}

struct HouseRound {
  Spec spec;
  std::vector<Entry> entries;
  fs::path results_file;
};

std::vector<HouseRound> plan_rounds(Context& context) {
  const Options& options = context.options;
  std::vector<Spec> specs = options.problems.empty() ? context.catalog.all() : std::vector<Spec>();
  for (const std::string& name : options.problems) specs.push_back(context.catalog.find(name));
  const DeviceKind kind = context.default_judge().device().facts().kind;
  const fs::path folder = options.results.empty() ? context.paths.results() / to_string(kind)
                                                  : fs::path(options.results);

  std::vector<HouseRound> rounds;
  for (const Spec& spec : specs) {
    HouseRound round{spec, {}, folder / (spec.name + ".json")};
    for (const fs::path& path : house_entries(spec, kind))
      round.entries.push_back(read_entry(path));
    if (round.entries.empty()) {
      context.console.note(
          fmt::format("{} has no house entry for the {} device", spec.name, to_string(kind)));
      continue;
    }
    require_writable(round.results_file);
    rounds.push_back(std::move(round));
  }
  if (rounds.empty()) throw UsageError("there is nothing to run");
  return rounds;
}

}  // namespace

ExitCode test_command(Context& context) { return judge_unranked(context, Mode::kTest); }

ExitCode bench_command(Context& context) { return judge_unranked(context, Mode::kBench); }

ExitCode submit_command(Context& context) {
  const Spec spec = context.catalog.find(context.options.problem);
  Entry entry = read_entry(context.options.entries.front());
  entry.name = context.options.name.value_or(entry.name);
  const Job job = job_of(context, Mode::kSubmit, context.options.user.value_or(login_name()));
  require_name(entry.name, "the entry's name (--name)");
  require_name(job.user, "the user's name (--user)");
  if (job.user == kHouseUser) {
    throw UsageError("the user '{}' is kept for `podium run`; choose another with --user",
                     kHouseUser);
  }
  Store store(context.paths.store());

  const Report report = context.judge(spec, entry, job);
  store.add(report, entry.source.files);
  context.console.say(report_view(report));
  if (report.can_be_ranked()) {
    const Ranking board = board_of(store, report);
    const auto row = std::ranges::find_if(board.rows, [&](const Ranking::Row& other) {
      return other.report.user == report.user && other.report.name == report.name;
    });
    context.console.say(fmt::format("\nrank {} of {}{}\n{}", row->rank, board.rows.size(),
                                    row->report.entry_hash == report.entry_hash
                                        ? ""
                                        : ", held by your earlier, faster entry of this name",
                                    ranking_view(board)));
  }
  context.console.json(reports_json({report}));
  return exit_code({report});
}

ExitCode run_command(Context& context) {
  const std::vector<HouseRound> rounds = plan_rounds(context);
  Store store(context.paths.store());
  std::vector<const Spec*> specs;
  std::vector<Entry> entries;
  for (const HouseRound& round : rounds) {
    specs.push_back(&round.spec);
    entries.insert(entries.end(), round.entries.begin(), round.entries.end());
  }
  context.precompile(specs, entries);

  std::vector<Report> reports;
  std::vector<Ranking> rankings;
  for (const HouseRound& round : rounds) {
    std::optional<Report> ranked;
    for (const Entry& entry : round.entries) {
      const Report report =
          context.judge(round.spec, entry, job_of(context, Mode::kSubmit, kHouseUser));
      context.console.say(report_view(report));
      if (report.verdict == Verdict::kUnsupported) continue;
      store.add(report, entry.source.files);
      reports.push_back(report);
      if (report.can_be_ranked()) ranked = report;
    }
    const Ranking board = ranked ? board_of(store, *ranked) : Ranking{round.spec.name, {}};
    // An earlier result is worth more than an empty one.
    if (!board.rows.empty()) write_file(round.results_file, rankings_json({board}));
    rankings.push_back(board);
  }
  for (size_t i = 0; i < rounds.size(); ++i) {
    if (rankings[i].rows.empty()) continue;
    context.console.say("\n" + ranking_view(rankings[i]));
    context.console.note("wrote " + rounds[i].results_file.string());
  }
  context.console.json(rankings_json(rankings));
  return exit_code(reports);
}

}  // namespace podium
