#pragma once

#include <array>
#include <string>

namespace podium {

enum class Verdict {
  kAccepted,
  kWrongAnswer,
  kCompileError,
  kRuntimeError,
  kTimeLimit,
  kMemoryLimit,
  kRuleViolation,
  kUnsupported,  // It needs another device.
  kJudgeError,   // Never the entry's fault.
};

// Indexed by Verdict.
inline constexpr std::array kVerdictNames = {"accepted",       "wrong_answer", "compile_error",
                                             "runtime_error",  "time_limit",   "memory_limit",
                                             "rule_violation", "unsupported",  "judge_error"};

inline const char* to_string(Verdict verdict) {
  return kVerdictNames[static_cast<size_t>(verdict)];
}

// Why an entry was not accepted.
struct Fault {
  Verdict verdict;
  std::string message;
};

}  // namespace podium
