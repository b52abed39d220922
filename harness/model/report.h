// What judging one entry found. schemas/report.schema.json describes its JSON.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/device_facts.h"
#include "model/json.h"
#include "model/statistics.h"
#include "model/verdict.h"

namespace podium {

inline constexpr int kReportSchemaVersion = 1;

struct Timing {
  std::vector<double> samples_us;
  std::string stop;
  double ranked_us = 0;  // The median, or the clock's cheat bound if that is more.
  double null_us = 0;
  double worker_events_us = 0;  // The worker's claim for its last warm-up. Never ranked.
  int void_samples = 0;
  int host_assisted_samples = 0;
  bool host_assisted = false;
  double roofline_us = 0;
  double floor_us = 0;
  double share_of_bound = 0;  // roofline_us over the median.
};

struct CaseReport {
  std::string name;
  Verdict verdict = Verdict::kAccepted;
  std::string message;
  std::string origin;
  std::optional<Interval> time_us;
  std::optional<Timing> timing;
  std::optional<double>
      error;  // Of the worst call; absent if none was checked or it is not finite.
  double tolerance = 0;
  int full_checks = 0;
  int sampled_checks = 0;
  int hard_calls = 0;
  double full_check_ms = 0;  // The quickest one.
  double flops = 0;
  double bytes = 0;
  std::string output;  // The end of what the entry printed.
};

struct Report {
  int schema_version = kReportSchemaVersion;
  std::string problem;
  std::string name;
  std::string user;
  Verdict verdict = Verdict::kAccepted;
  std::string message;
  std::optional<double> score_us;
  bool noisy = false;  // Other work had the GPU, so it is not ranked.
  std::string mode;
  std::string created_at;
  std::string podium_version;
  int problem_version = 0;
  std::string problem_hash;
  std::string board_hash;
  std::string entry_hash;
  std::optional<uint64_t> seed;  // Of untimed calls, unless they were secret.
  DeviceFacts device;
  ClockFacts clock;
  std::string compiler;
  std::string compiler_flags;
  std::vector<std::string> sandbox;
  int64_t device_bytes = 0;  // The judge's buffers and the arena, for the largest case.
  std::vector<CaseReport> cases;

  bool can_be_ranked() const { return verdict == Verdict::kAccepted && score_us && !noisy; }
};

Json to_json(const Report& report);
Json to_json(const DeviceFacts& device);
Json to_json(const ClockFacts& clock);

std::string report_text(const Report& report);  // Compact JSON.
Report parse_report(const std::string& text);   // Missing fields keep their defaults.

// One report as an object, or any other number as an array.
std::string reports_json(const std::vector<Report>& reports);

}  // namespace podium
