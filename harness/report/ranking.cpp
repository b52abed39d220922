#include "report/ranking.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <tuple>

namespace podium {
namespace {

auto board_of(const Report& report) {
  // Newer problem versions sort first.
  return std::tuple(report.problem, report.device.kind, report.device.name, -report.problem_version,
                    report.board_hash, report.clock.method);
}

bool too_close_to_tell(const Report& a, const Report& b) {
  return std::ranges::all_of(a.cases, [&](const CaseReport& ours) {
    if (!ours.timing) return true;
    const auto theirs = std::ranges::find(b.cases, ours.name, &CaseReport::name);
    return theirs != b.cases.end() && theirs->timing &&
           std::abs(ours.timing->ranked_us - theirs->timing->ranked_us) < a.clock.cheat_bound_us;
  });
}

Ranking rank_board(const std::vector<const Report*>& reports) {
  std::map<std::tuple<std::string, std::string, std::string>, const Report*> latest;
  for (const Report* report : reports) {
    latest[{report->user, report->name, report->user == kHouseUser ? "" : report->entry_hash}] =
        report;
  }
  std::map<std::pair<std::string, std::string>, const Report*> best;
  for (const auto& [key, report] : latest) {
    const Report*& held = best[{report->user, report->name}];
    if (held == nullptr || report->score_us < held->score_us) held = report;
  }

  Ranking ranking{reports.front()->problem, {}};
  for (const auto& [key, report] : best) ranking.rows.push_back({0, *report});
  std::ranges::stable_sort(ranking.rows, {}, [](const auto& row) { return row.report.score_us; });
  // Compare with the leader of the tie, not the row above, or ties would chain without end.
  size_t leader = 0;
  for (size_t i = 0; i < ranking.rows.size(); ++i) {
    if (!too_close_to_tell(ranking.rows[leader].report, ranking.rows[i].report)) leader = i;
    ranking.rows[i].rank = static_cast<int>(leader) + 1;
  }
  return ranking;
}

Json to_json(const Ranking& ranking) {
  Json json = {
      {"schema_version", kReportSchemaVersion}, {"problem", ranking.problem}, {"device", nullptr}};
  if (!ranking.rows.empty()) {
    const Report& first = ranking.rows.front().report;
    json["device"] = to_json(first.device);
    json["problem_version"] = first.problem_version;
    json["board_hash"] = first.board_hash;
    json["clock"] = to_json(first.clock);
  }
  json["entries"] = Json::array();
  for (const Ranking::Row& row : ranking.rows) {
    Json entry = {{"rank", row.rank}};
    entry.update(to_json(row.report));
    json["entries"].push_back(std::move(entry));
  }
  return json;
}

}  // namespace

bool on_one_board(const Report& a, const Report& b) { return board_of(a) == board_of(b); }

std::vector<Ranking> rank_reports(const std::vector<Report>& reports) {
  std::map<decltype(board_of(Report())), std::vector<const Report*>> boards;
  for (const Report& report : reports) boards[board_of(report)].push_back(&report);
  std::vector<Ranking> rankings;
  rankings.reserve(boards.size());
  for (const auto& [key, members] : boards) rankings.push_back(rank_board(members));
  return rankings;
}

std::string rankings_json(const std::vector<Ranking>& rankings) {
  Json all = Json::array();
  for (const Ranking& ranking : rankings) all.push_back(to_json(ranking));
  return json_text(all.size() == 1 ? all[0] : all);
}

}  // namespace podium
