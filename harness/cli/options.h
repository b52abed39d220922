// Everything that the command line can say. Each command reads the part that applies to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/job.h"

namespace podium {

enum ExitCode {
  kSuccess = 0,
  kRejected = 1,
  kBadUsage = 2,
  kOurFault = 3,
  kRegression = 4,
  kTooNoisy = 5,
};

struct Options {
  std::string problem;
  std::vector<std::string> problems;
  std::vector<std::string> entries;
  std::string device = "auto";
  std::string json;  // A file, "-" for stdout, or empty.
  std::string results;
  std::string output;
  std::string language;
  std::string format = "table";
  std::optional<std::string> name, user;
  bool force = false;
  Job job;
};

}  // namespace podium
