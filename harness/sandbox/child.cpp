#include "sandbox/child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "sandbox/memory.h"
#include "sandbox/policy.h"

namespace podium {
namespace {

constexpr double kPollSliceSeconds = 0.01;
constexpr double kMemoryCheckSeconds = 0.05;
constexpr int kExecFailed = 127;
constexpr int kFirstParkedFd = 64;  // Above any descriptor that the child is given.

// Everything else in the judge's environment, tokens included, stays out of the child.
constexpr const char* kPassedVariables[] = {"PATH", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES",
                                            "CUDA_DEVICE_ORDER", "CUDA_HOME"};

std::vector<std::string> child_environment(const ChildOptions& options) {
  std::vector<std::string> variables = options.variables;
  const auto add_default = [&](const std::string& name, const std::string& value) {
    const auto named = [&](const std::string& text) { return text.starts_with(name + "="); };
    if (std::ranges::none_of(variables, named)) variables.push_back(name + "=" + value);
  };
  add_default("HOME", options.folder);
  add_default("TMPDIR", ".");  // Relative, because nvcc hands it to a shell unquoted.
  add_default("USER", "podium");
  add_default("LC_ALL", "C.UTF-8");
  for (const char* name : kPassedVariables) {
    if (const auto value = environment(name)) add_default(name, *value);
  }
  return variables;
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1, nullptr);
  std::ranges::transform(strings, pointers.begin(),
                         [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

struct Pipe {
  UniqueFd read_end, write_end;

  Pipe() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) throw JudgeError("cannot make a pipe: {}", errno_text());
    read_end = UniqueFd(ends[0]);
    write_end = UniqueFd(ends[1]);
  }
};

int reap(pid_t pid) {
  int status = 0;
  while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

void lower_limit(int resource, rlim_t value) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit.rlim_cur = limit.rlim_max = std::min(value, limit.rlim_max);
  setrlimit(resource, &limit);
}

// Runs between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void become(const ChildOptions& options, std::vector<int>& fds, char** argv,
                         char** variables, pid_t parent) {
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(kExecFailed);
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  signal(SIGPIPE, SIG_DFL);

  for (int& fd : fds) fd = fcntl(fd, F_DUPFD_CLOEXEC, kFirstParkedFd);
  for (int i = 0; i < std::ssize(fds); ++i) {
    if (dup2(fds[i], i) < 0) close(i);
  }
  syscall(SYS_close_range, fds.size(), ~0U, 0);  // Libraries may have opened files without CLOEXEC.

  lower_limit(RLIMIT_CORE, 0);
  lower_limit(RLIMIT_FSIZE, Child::kFileBytes);
#ifndef __SANITIZE_ADDRESS__  // The sanitizer's shadow memory would exceed any limit.
  if (options.memory_bytes > 0) lower_limit(RLIMIT_DATA, options.memory_bytes);
#endif
  if (chdir(options.folder.c_str()) == 0) execve(argv[0], argv, variables);
  _exit(kExecFailed);
}

}  // namespace

std::string ChildExit::describe() const {
  if (over_memory_limit) return "used more memory than its limit";
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(signal);
  return name == nullptr ? fmt::format("was killed by signal {}", signal)
                         : fmt::format("was killed by SIG{} ({})", name, sigdescr_np(signal));
}

Child::Child(const ChildOptions& options)
    : memory_bytes_(options.memory_bytes), keep_output_start_(options.keep_output_start) {
  if (access(options.argv[0].c_str(), X_OK) != 0) {
    throw JudgeError("cannot run {}: {}", options.argv[0], errno_text());
  }
  Pipe output, report;
  output_fd_ = std::move(output.read_end);
  fcntl(output_fd_.get(), F_SETFL, O_NONBLOCK);
  const UniqueFd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));

  std::vector<int> fds = {nothing.get(), output.write_end.get(), output.write_end.get()};
  fds.insert(fds.end(), options.inherited_fds.begin(), options.inherited_fds.end());
  std::vector<std::string> words = options.jail;
  words.insert(words.end(), options.argv.begin(), options.argv.end());
  if (!options.jail.empty()) {
    fds.resize(kJailReportFd, -1);
    fds.push_back(report.write_end.get());
  }
  const std::vector<std::string> variables = child_environment(options);
  std::vector<char*> argv = c_strings(words), envp = c_strings(variables);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw JudgeError("cannot start {}: {}", options.argv[0], errno_text());
  if (pid_ == 0) become(options, fds, argv.data(), envp.data(), parent);
  report.write_end = UniqueFd();
  if (!options.jail.empty()) adopt_from_jail(report.read_end);
}

void Child::adopt_from_jail(const UniqueFd& report) {
  std::string text, complaint;
  char chunk[1024];
  // It ends when the command has started or failed.
  for (ssize_t count = 0; (count = read(report.get(), chunk, sizeof chunk)) != 0;) {
    if (count > 0) text.append(chunk, count);
  }
  const pid_t jail = pid_;
  for (const std::string& line : split(text, "\n")) {
    if (std::sscanf(line.c_str(), "command %d", &pid_) != 1 &&
        std::sscanf(line.c_str(), "reaper %d", &reaper_) != 1) {
      complaint += line;
    }
  }
  if (pid_ != jail) reap(jail);
  if (pid_ != jail && complaint.empty()) return;
  kill();
  throw JudgeError("the sandbox could not start: {}{}", complaint, take_output());
}

bool Child::wait_readable(int fd, double seconds) {
  const Stopwatch watch;
  while (true) {
    const bool ended = has_ended();  // Asked first, so that its last message is still seen.
    const double slice = ended ? 0 : std::clamp(seconds - watch.seconds(), 0.0, kPollSliceSeconds);
    const timespec timeout{0, static_cast<long>(slice * 1e9)};
    pollfd watched[] = {{fd, POLLIN, 0}, {output_fd_.get(), POLLIN, 0}};
    ppoll(watched, 2, &timeout, nullptr);
    if (watched[0].revents != 0) return true;
    if (watched[1].revents != 0) collect_output();
    if (!ended) watch_memory();
    if (ended || watch.seconds() >= seconds) return false;
  }
}

bool Child::has_ended() const {
  // WNOWAIT leaves the zombie, which keeps the group's id from being reused before kill().
  siginfo_t info{};
  return exit_ || waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

void Child::freeze() const {
  // Another process of its own could continue it between the signal and our look, so repeat both.
  constexpr int kLooksPerSignal = 100;
  // Sleeping lets the child have this core. Yielding would lose it to others for a whole time
  // slice.
  constexpr timespec kPause{0, 3000};
  prctl(PR_SET_TIMERSLACK, 1);
  for (int look = 0; !exit_; ++look) {
    if (look % kLooksPerSignal == 0) ::kill(-pid_, SIGSTOP);
    siginfo_t info{};
    if (waitid(P_PID, pid_, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT) != 0) return;
    if (info.si_pid != 0) return;
    nanosleep(&kPause, nullptr);
  }
}

void Child::thaw() const {
  if (!exit_) ::kill(-pid_, SIGCONT);
}

ChildExit Child::kill() {
  if (exit_) return *exit_;
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);  // It may not have reached setsid yet.
  if (reaper_ != 0) ::kill(reaper_, SIGKILL);
  const int status = reap(pid_);
  if (reaper_ != 0) reap(reaper_);  // It ends last in its namespace, so nothing is left.
  exit_ = WIFSIGNALED(status) ? ChildExit{0, WTERMSIG(status)} : ChildExit{WEXITSTATUS(status), 0};
  return *exit_;
}

// The kernel's own limit misses shared mappings, and counts each process alone.
void Child::watch_memory() {
  if (memory_bytes_ == 0 || since_memory_check_.seconds() < kMemoryCheckSeconds) return;
  since_memory_check_ = Stopwatch();
  if (memory_in_use(pid_, reaper_ != 0) <= memory_bytes_) return;
  kill();
  exit_->over_memory_limit = true;
}

void Child::collect_output() {
  char chunk[1 << 16];  // A pipe's whole capacity.
  const ssize_t count = read(output_fd_.get(), chunk, sizeof chunk);
  if (count == 0) output_fd_ = UniqueFd();
  if (count <= 0) return;
  output_.append(chunk, count);
  if (output_.size() <= kKeptOutputBytes) return;
  output_.erase(keep_output_start_ ? kKeptOutputBytes : 0, output_.size() - kKeptOutputBytes);
  output_was_cut_ = true;
}

std::string Child::take_output() {
  collect_output();
  std::string text = printable(std::exchange(output_, ""));
  if (!std::exchange(output_was_cut_, false)) return text;
  return keep_output_start_ ? text + "\n[the rest is cut]\n" : "[earlier output is cut]\n" + text;
}

ChildResult run_child(const ChildOptions& options, double time_limit_s) {
  Child child(options);
  child.wait_readable(-1, time_limit_s);
  const bool timed_out = !child.has_ended();
  const ChildExit exit = child.kill();
  return {exit, timed_out, child.take_output()};
}

}  // namespace podium
