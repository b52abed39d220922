// Runs a command under the layers of the sandbox.
//
//   podium-jail --folder DIR [--layer NAME | --read PATH | --write PATH]... -- COMMAND...
//
// The command becomes a child of whoever started the jail, who can then stop it and wait for it
// directly. The jail itself ends at once.
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <set>

#include "sandbox/jail/jail.h"
#include "sandbox/policy.h"

namespace podium::jail {
namespace {

struct Request {
  Files files;
  std::set<std::string_view> layers;
  char** command = nullptr;
};

Request parse(char** words) {
  Request request;
  for (; words[0] != nullptr && words[1] != nullptr && std::strcmp(words[0], "--") != 0;
       words += 2) {
    const std::string_view option = words[0];
    std::error_code unreachable;
    if (option == "--folder") request.files.folder = words[1];
    if (option == "--layer") request.layers.insert(words[1]);
    if (option == "--write") request.files.write.emplace_back(words[1]);
    if (option == "--read" && fs::exists(words[1], unreachable))
      request.files.read.emplace_back(words[1]);
  }
  if (words[0] == nullptr || words[1] == nullptr) throw std::runtime_error("no command was given");
  request.command = words + 1;
  return request;
}

// Like fork, but the new process is our parent's child.
pid_t fork_sibling() {
  const auto pid = static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
  require(pid >= 0, "starting a process");
  return pid;
}

// Set last, since a change of user clears it. If the judge died earlier, its end of the pipe is
// shut.
void die_with_the_judge() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pollfd report{kJailReportFd, 0, 0};
  if (poll(&report, 1, 0) != 0) _exit(1);
}

[[noreturn]] void reap_orphans() {
  prctl(PR_SET_DUMPABLE, 0);
  die_with_the_judge();
  syscall(SYS_close_range, 0, ~0U, 0);
  std::signal(SIGCHLD, SIG_IGN);
  while (true) pause();
}

[[noreturn]] void confine_and_run(const Request& request) {
  const bool has_own_root = request.layers.contains(kNamespaces);
  const bool other_user = request.layers.contains(kOtherUser);
  require(setsid() >= 0, "starting a session");
  if (has_own_root) change_root(request.files);
  require(chdir(request.files.folder.c_str()) == 0, "entering the job's folder");
  if (other_user) {
    if (!has_own_root) throw std::runtime_error("it needs the namespaces layer");
    become_other_user(request.files);
  }
  if (has_own_root) limit_tasks();
  if (request.layers.contains(kLandlock)) apply_landlock(request.files, has_own_root);
  die_with_the_judge();
  if (request.layers.contains(kSeccomp)) apply_seccomp(has_own_root);
  execv(request.command[0], request.command);
  throw std::system_error(errno, std::generic_category(),
                          std::string("running ") + request.command[0]);
}

void report(const std::string& line) {
  if (dprintf(kJailReportFd, "%s\n", line.c_str()) < 0) std::fprintf(stderr, "%s\n", line.c_str());
}

// Both processes are reported as they start, so that the judge can end them whatever fails later.
void start(const Request& request) {
  require(fcntl(kJailReportFd, F_SETFD, FD_CLOEXEC) == 0,
          "podium-jail is started by podium, not by hand");
  const auto announce = [](const char* role, pid_t pid) {
    report(role + (" " + std::to_string(pid)));
  };
  if (request.layers.contains(kNamespaces)) {
    enter_namespaces();
    const pid_t reaper = fork_sibling();
    if (reaper == 0) reap_orphans();
    announce("reaper", reaper);
  }
  const pid_t command = fork_sibling();
  if (command == 0) confine_and_run(request);
  announce("command", command);
}

}  // namespace
}  // namespace podium::jail

int main(int, char** argv) {
  try {
    podium::jail::start(podium::jail::parse(argv + 1));
    return 0;
  } catch (const std::exception& error) {
    podium::jail::report(error.what());
    return 1;
  }
}
