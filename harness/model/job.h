#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace podium {

enum class Mode {
  kTest,    // Check the test cases.
  kBench,   // Then time the ranked cases.
  kSubmit,  // The same on secret seeds alone, for a board.
};

inline const char* to_string(Mode mode) {
  return mode == Mode::kTest ? "test" : mode == Mode::kBench ? "bench" : "submit";
}

// What to do with one entry.
struct Job {
  Mode mode = Mode::kTest;
  std::string name;
  std::string user;
  std::vector<std::string> cases;     // Empty: all that the mode runs.
  uint64_t seed = 1;                  // Of untimed calls, except in a submission.
  double time_limit_s = 20;           // For loading, for each set-up and for each call.
  uint64_t memory_limit_mib = 16384;  // Host memory, beyond the arena.
  bool upstream_only = false;
  std::string rerun_command;  // "podium test PROBLEM ENTRY", for messages.
};

}  // namespace podium
