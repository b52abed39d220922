// Sorts reports into boards. A board is one problem version, on one device, under one clock.
#pragma once

#include <vector>

#include "model/report.h"

namespace podium {

inline constexpr const char* kHouseUser = "house";

struct Ranking {
  struct Row {
    int rank = 0;
    Report report;
  };
  std::string problem;
  std::vector<Row> rows;  // Fastest first.
};

bool on_one_board(const Report& a, const Report& b);

// `reports` can all be ranked, and the oldest comes first. A user has one row a name: the fastest
// source sent under it, at that source's latest measure, so resubmitting is no lottery. For the
// house it is the latest source. An entry shares the rank of the first one that it is closer to
// than the clock's cheat bound, on every case.
std::vector<Ranking> rank_reports(const std::vector<Report>& reports);

// One ranking as an object, or any other number as an array.
std::string rankings_json(const std::vector<Ranking>& rankings);

}  // namespace podium
