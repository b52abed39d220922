// A child process and its descendants: limited, watched, frozen and ended as one group.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/files.h"
#include "base/stopwatch.h"

namespace podium {

struct ChildOptions {
  std::vector<std::string> jail;       // From jail_command(); empty for a program that is trusted.
  std::vector<std::string> argv;       // argv[0] is a path.
  fs::path folder;                     // Its working, home and temporary folder.
  std::vector<std::string> variables;  // "NAME=value", in place of any of that name.
  std::vector<int> inherited_fds;      // They become descriptors 3, 4 and so on.
  uint64_t memory_bytes = 0;           // For each process, and for all together; 0 is no limit.
  bool keep_output_start = false;      // Of long output, keep the start rather than the end.
};

struct ChildExit {
  int code = 0;
  int signal = 0;
  bool over_memory_limit = false;  // We ended it for that.

  bool succeeded() const { return code == 0 && signal == 0; }
  std::string describe() const;  // "exited with status 3", "was killed by SIGSEGV (...)".
};

class Child {
 public:
  static constexpr size_t kKeptOutputBytes = 8 << 10;
  static constexpr uint64_t kFileBytes = uint64_t{1} << 30;

  // The child is killed when the thread that started it ends.
  explicit Child(const ChildOptions& options);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { kill(); }

  // Collects output until `fd` is readable, and then returns true. Returns false when the child has
  // ended or `seconds` have passed. `fd` may be -1.
  bool wait_readable(int fd, double seconds);

  bool has_ended() const;
  void freeze() const;  // Returns once every thread of the child has stopped, or it has ended.
  void thaw() const;

  // Ends the whole group, and says how the child itself ended.
  ChildExit kill();

  // What it printed since the last call, made printable and cut to kKeptOutputBytes.
  std::string take_output();

 private:
  void adopt_from_jail(const UniqueFd& report);
  void collect_output();
  void watch_memory();

  pid_t pid_ = -1;
  pid_t reaper_ = 0;
  uint64_t memory_bytes_;
  Stopwatch since_memory_check_;
  std::optional<ChildExit> exit_;
  UniqueFd output_fd_;
  std::string output_;
  bool output_was_cut_ = false;
  bool keep_output_start_;
};

struct ChildResult {
  ChildExit exit;
  bool timed_out = false;
  std::string output;
};

ChildResult run_child(const ChildOptions& options, double time_limit_s);

}  // namespace podium
