#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "base/error.h"
#include "published_schema.h"
#include "report/ranking.h"
#include "report/table.h"
#include "scratch.h"
#include "store/store.h"

namespace podium {
namespace {

using testing::ElementsAre;

Report accepted(const std::string& name, const std::vector<double>& case_us) {
  Report report;
  report.problem = "p";
  report.user = "u";
  report.mode = "submit";
  report.name = report.entry_hash = name;
  report.clock = {"m", 1, 5};
  report.score_us = geometric_mean(case_us);
  for (const double us : case_us) {
    CaseReport& test = report.cases.emplace_back();
    test.name = std::to_string(report.cases.size());
    test.origin = "extended";
    test.time_us = {us, us, us};
    test.timing.emplace().ranked_us = us;
    test.timing->samples_us = {us};
    test.timing->stop = "precise";
  }
  return report;
}

std::vector<std::string> rows(const std::vector<Report>& reports) {
  std::vector<std::string> lines;
  for (const Ranking& ranking : rank_reports(reports)) {
    for (const auto& [rank, report] : ranking.rows) {
      lines.push_back(fmt::format("{} {} {:.0f}", rank, report.name, *report.score_us));
    }
  }
  return lines;
}

TEST(Ranking, EntriesWithinTheCheatBoundOnEveryCaseTieButTiesDoNotChain) {
  EXPECT_THAT(rows({accepted("c", {108}), accepted("a", {100}), accepted("b", {104})}),
              ElementsAre("1 a 100", "1 b 104", "3 c 108"));
  EXPECT_THAT(rows({accepted("a", {100, 100}), accepted("b", {92, 111})}),
              ElementsAre("1 a 100", "2 b 101"));
}

TEST(Ranking, ANameKeepsItsFastestSourceAtThatSourcesLatestMeasure) {
  Report slower_source = accepted("a", {300});
  slower_source.entry_hash = "edited";
  EXPECT_THAT(rows({accepted("a", {90}), accepted("a", {100}), slower_source}),
              ElementsAre("1 a 100"));
}

TEST(Ranking, TheHouseShowsItsLatestSource) {
  Report old_source = accepted("a", {100}), new_source = accepted("a", {300});
  old_source.user = new_source.user = kHouseUser;
  new_source.entry_hash = "edited";
  EXPECT_THAT(rows({old_source, new_source}), ElementsAre("1 a 300"));
}

TEST(Ranking, DevicesVersionsAndClocksAreNeverMixed) {
  std::vector<Report> reports(5, accepted("a", {100}));
  reports[1].device.name = "another";
  reports[2].problem_version = 2;
  reports[3].board_hash = "another";
  reports[4].clock.method = "another";
  EXPECT_EQ(rank_reports(reports).size(), 5U);
}

RC_GTEST_PROP(Ranking, RanksNeverImproveAsScoresGrow, ()) {
  std::vector<Report> reports(*rc::gen::inRange(1, 20));
  for (size_t i = 0; i < reports.size(); ++i) {
    reports[i] = accepted(std::to_string(i),
                          {5.0 + *rc::gen::inRange(0, 40), 5.0 + *rc::gen::inRange(0, 40)});
  }
  const auto ranked = rank_reports(reports).at(0).rows;
  RC_ASSERT(ranked.size() == reports.size() && ranked[0].rank == 1);
  for (size_t i = 1; i < ranked.size(); ++i) {
    RC_ASSERT(*ranked[i - 1].report.score_us <= *ranked[i].report.score_us);
    RC_ASSERT(ranked[i].rank == ranked[i - 1].rank || ranked[i].rank == static_cast<int>(i) + 1);
  }
}

TEST(Table, CsvCellsAreQuotedAndNeverFormulas) {
  Table table({{"text"}, {"number", Table::kNumber}});
  table.add({"@SUM(1,\"2\")", "-1"});
  EXPECT_EQ(table.csv(), "text,number\n\"'@SUM(1,\"\"2\"\")\",-1\n");
}

TEST(Store, GivesBackWhatWasAddedAndRanksOnlyCleanAcceptedReports) {
  const Scratch folder;
  const fs::path file = folder.path() / "new/store.sqlite3";
  const Store::Files source = {{"a.cu", std::string("nul\0byte", 8)}, {"empty.h", ""}};
  Report wrong = accepted("wrong", {1}), noisy = accepted("noisy", {1});
  wrong.verdict = Verdict::kWrongAnswer;
  noisy.noisy = true;
  for (const Report& report : {accepted("it's", {10.125}), wrong, noisy})
    Store(file).add(report, source);

  const std::vector<Report> found = Store(file).rankable("p");
  ASSERT_EQ(found.size(), 1U);
  EXPECT_EQ(report_text(found[0]), report_text(accepted("it's", {10.125})));
  EXPECT_EQ(Store(file).source("wrong"), source);
  EXPECT_TRUE(Store(file).rankable("other").empty());
}

TEST(Store, OneFromANewerPodiumIsRefused) {
  const Scratch folder;
  Database(folder.path() / "store").execute("PRAGMA user_version = 99");
  EXPECT_THAT([&] { Store(folder.path() / "store"); },
              testing::ThrowsMessage<JudgeError>(testing::HasSubstr("update podium")));
}

TEST(Schemas, DescribeReportsAndRankings) {
  Report report = accepted("a", {100});
  EXPECT_EQ(schema_faults("report.schema.json", reports_json({report})), "");
  EXPECT_EQ(schema_faults("ranking.schema.json", rankings_json(rank_reports({report}))), "");
  report.mode = "unheard of";
  EXPECT_NE(schema_faults("ranking.schema.json", rankings_json(rank_reports({report}))), "");
}

TEST(Schemas, DescribeThePublishedResults) {
  for (const auto& item : fs::recursive_directory_iterator(PODIUM_SOURCE_DIR "/results")) {
    if (item.is_directory()) continue;
    EXPECT_EQ(schema_faults("ranking.schema.json", read_text(item, 16 << 20)), "") << item;
  }
}

}  // namespace
}  // namespace podium
