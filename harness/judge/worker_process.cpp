#include "judge/worker_process.h"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace podium {
namespace {

constexpr double kStartSeconds = 120;
constexpr double kDyingSeconds = 2;  // A worker that closed its channel gets this long to end.

ChildOptions child_options(const Paths& paths, const Device& device, const WorkerProgram& program,
                           const Arena& arena, const fs::path& folder, int channel_fd) {
  Access access = program.access;
  access.gpu = device.facts().kind == DeviceKind::kCuda;
  ChildOptions options;
  options.jail = jail_command(paths, access, folder);
  options.argv = program.argv;
  options.argv.insert(options.argv.end(), {device.address(), std::to_string(arena.bytes)});
  options.folder = folder;
  options.variables = program.variables;
  options.inherited_fds = {channel_fd, arena.fd.get()};
  options.memory_bytes = program.memory_bytes + (access.gpu ? 0 : arena.bytes);
  return options;
}

}  // namespace

WorkerProcess::Channel::Channel() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
    throw JudgeError("cannot make a channel to a worker: {}", errno_text());
  }
  ours = UniqueFd(ends[0]);
  theirs = UniqueFd(ends[1]);
}

WorkerProcess::WorkerProcess(const Paths& paths, Device& device, const WorkerProgram& program)
    : folder_(paths.scratch()),
      arena_(device.create_arena(program.heap.end)),
      child_(child_options(paths, device, program, arena_, folder_.path(), channel_.theirs.get())),
      time_limit_s_(kStartSeconds) {
  channel_.theirs = UniqueFd();
  if (wait_for(Stage::kFinished, kUntilTimeLimit) == Wait::kGone) {
    throw JudgeError("a worker could not start: {}\n{}", fault_->message, take_output());
  }
}

uint32_t WorkerProcess::order(Order order, double time_limit_s, const CaseMessage* details) {
  const Request request{order, ++number_};
  stage_ = Stage::kRequested;
  since_order_ = Stopwatch();
  time_limit_s_ = time_limit_s;
  // If a send fails, the worker is dead or not listening, and wait_for will find that.
  constexpr int kFlags = MSG_NOSIGNAL | MSG_DONTWAIT;
  send(channel_.ours.get(), &request, sizeof request, kFlags);
  if (details != nullptr) send(channel_.ours.get(), details, sizeof *details, kFlags);
  return number_;
}

Peer::Wait WorkerProcess::wait_for(Stage stage, double seconds) {
  const Stopwatch watch;
  while (!fault_) {
    const double left = time_limit_s_ - since_order_.seconds();
    if (stage_ >= stage && left > 0) return Wait::kReached;
    if (left <= 0) {
      end_with(Verdict::kTimeLimit,
               fmt::format("not finished after the time limit of {} s", time_limit_s_));
    } else if (child_.wait_readable(channel_.ours.get(),
                                    std::min(left, seconds - watch.seconds()))) {
      read_reply();
    } else if (child_.has_ended()) {
      note_death();
    } else if (watch.seconds() >= seconds) {
      return Wait::kNotYet;
    }
  }
  return Wait::kGone;
}

void WorkerProcess::read_reply() {
  const ssize_t size = recv(channel_.ours.get(), &reply_, sizeof reply_, MSG_DONTWAIT | MSG_TRUNC);
  if (size < 0 && (errno == EINTR || errno == EAGAIN)) return;
  if (size <= 0) return note_death();

  const bool in_order = size == sizeof reply_ && reply_.number == number_ && reply_.stage > stage_;
  if (!in_order || reply_.stage > Stage::kOutOfMemory) {
    return end_with(Verdict::kRuleViolation, "the entry sent the judge a message of its own");
  }
  stage_ = reply_.stage;
  if (stage_ >= Stage::kFailed) {
    const std::string reason =
        printable({reply_.message, strnlen(reply_.message, sizeof reply_.message)});
    end_with(stage_ == Stage::kFailed ? Verdict::kRuntimeError : Verdict::kMemoryLimit,
             reason.empty() ? "the entry failed, and gave no reason" : reason);
  }
}

void WorkerProcess::note_death() {
  child_.wait_readable(-1, kDyingSeconds);
  if (!child_.has_ended()) {
    return end_with(Verdict::kRuleViolation, "the entry closed the worker's channel to the judge");
  }
  const ChildExit exit = child_.kill();
  end_with(exit.over_memory_limit ? Verdict::kMemoryLimit : Verdict::kRuntimeError,
           "the entry's process " + exit.describe());
}

void WorkerProcess::end_with(Verdict verdict, std::string message) {
  child_.kill();
  fault_ = Fault{verdict, std::move(message)};
}

}  // namespace podium
