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

namespace podium {
namespace {

constexpr double kPollSliceSeconds = 0.01;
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
  for (size_t i = 0; i < fds.size(); ++i) dup2(fds[i], static_cast<int>(i));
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
  if (signal == 0) return fmt::format("exited with status {}", code);
  const char* name = sigabbrev_np(signal);
  return name == nullptr ? fmt::format("was killed by signal {}", signal)
                         : fmt::format("was killed by SIG{} ({})", name, sigdescr_np(signal));
}

Child::Child(const ChildOptions& options) : keep_output_start_(options.keep_output_start) {
  if (access(options.argv[0].c_str(), X_OK) != 0) {
    throw JudgeError("cannot run {}: {}", options.argv[0], errno_text());
  }
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw JudgeError("cannot make a pipe: {}", errno_text());
  output_fd_ = UniqueFd(ends[0]);
  const UniqueFd write_end(ends[1]), nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  fcntl(output_fd_.get(), F_SETFL, O_NONBLOCK);

  std::vector<int> fds = {nothing.get(), write_end.get(), write_end.get()};
  fds.insert(fds.end(), options.inherited_fds.begin(), options.inherited_fds.end());
  const std::vector<std::string> variables = child_environment(options);
  std::vector<char*> argv = c_strings(options.argv), envp = c_strings(variables);
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw JudgeError("cannot start {}: {}", options.argv[0], errno_text());
  if (pid_ == 0) become(options, fds, argv.data(), envp.data(), parent);
}

std::vector<std::string> Child::layers() {
  return {"separate process", "clean environment", "no new privileges", "resource limits"};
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
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  exit_ = WIFSIGNALED(status) ? ChildExit{0, WTERMSIG(status)} : ChildExit{WEXITSTATUS(status), 0};
  return *exit_;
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
  const std::string text = printable(std::exchange(output_, ""));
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
