// The two faults that are exceptions. An entry's fault is never one: it is a verdict.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace podium {

// A bad argument or file, which the user can correct.
class UsageError : public std::runtime_error {
 public:
  template <class... Args>
  explicit UsageError(fmt::format_string<Args...> text, Args&&... args)
      : runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

// Podium's, a problem's or the machine's fault. It never counts against an entry.
class JudgeError : public std::runtime_error {
 public:
  template <class... Args>
  explicit JudgeError(fmt::format_string<Args...> text, Args&&... args)
      : runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

inline std::string errno_text() { return std::generic_category().message(errno); }

}  // namespace podium
