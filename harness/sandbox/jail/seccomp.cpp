// The system calls that a confined process may not make.
#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <csignal>
#include <memory>

#include "sandbox/jail/jail.h"

namespace podium::jail {
namespace {

class Filter {
 public:
  Filter() : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
    require(context_ != nullptr, "making a seccomp filter");
  }

  // The call returns `error` without being made, if all conditions hold. 0 fakes success.
  void answer(int error, const char* call, std::vector<scmp_arg_cmp> conditions = {}) const {
    errno = -seccomp_rule_add_array(context_.get(), SCMP_ACT_ERRNO(error),
                                    seccomp_syscall_resolve_name(call), conditions.size(),
                                    conditions.data());
    require(errno == 0, std::string("filtering ") + call);
  }

  void load() const {
    errno = -seccomp_load(context_.get());
    require(errno == 0, "applying seccomp");
  }

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

scmp_arg_cmp masked(unsigned argument, uint64_t mask, uint64_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

// The kernel ignores the upper half of an int's register, so we must too.
scmp_arg_cmp is(unsigned argument, uint64_t value) { return masked(argument, 0xffffffff, value); }

void close_the_kernel(const Filter& filter) {
  for (const char* call : {"io_uring_setup",
                           "io_setup",
                           "ptrace",
                           "process_vm_readv",
                           "process_vm_writev",
                           "pidfd_getfd",
                           "bpf",
                           "perf_event_open",
                           "userfaultfd",
                           "keyctl",
                           "add_key",
                           "request_key",
                           "unshare",
                           "setns",
                           "mount",
                           "umount2",
                           "pivot_root",
                           "chroot",
                           "open_tree",
                           "move_mount",
                           "fsopen",
                           "fspick",
                           "mount_setattr",
                           "open_by_handle_at",
                           "init_module",
                           "finit_module",
                           "reboot"}) {
    filter.answer(EPERM, call);
  }
  filter.answer(ENOSYS,
                "clone3");  // Its flags cannot be filtered; the C library falls back to clone.
  for (const uint64_t flag : {CLONE_NEWUSER, CLONE_NEWNS, CLONE_NEWPID, CLONE_PARENT}) {
    filter.answer(EPERM, "clone", {masked(0, flag, flag)});
  }
}

void close_the_network(const Filter& filter, bool has_own_root) {
  filter.answer(EACCES, "socket", {{0, SCMP_CMP_NE, AF_UNIX, 0}});
  if (has_own_root) return;
  // The machine's own Unix sockets can be reached by path.
  filter.answer(EACCES, "connect");
  for (const char* call : {"socket", "socketpair"}) {
    for (const int type : {SOCK_DGRAM, SOCK_RAW})
      filter.answer(EACCES, call, {masked(1, 0xf, type)});
  }
}

// The judge freezes a process group with SIGSTOP. No process may leave it, or arrange a SIGCONT.
void keep_freezable(const Filter& filter) {
  filter.answer(0, "setsid");
  filter.answer(0, "setpgid");
  for (const char* call : {"kill", "tkill", "rt_sigqueueinfo", "pidfd_send_signal"}) {
    filter.answer(EPERM, call, {is(1, SIGCONT)});
  }
  for (const char* call : {"tgkill", "rt_tgsigqueueinfo"})
    filter.answer(EPERM, call, {is(2, SIGCONT)});
  filter.answer(EPERM, "fcntl", {is(1, F_SETSIG)});
  filter.answer(EPERM, "prctl", {is(0, PR_SET_PDEATHSIG), is(1, SIGCONT)});
  filter.answer(EPERM, "clone", {masked(0, CSIGNAL, SIGCONT)});
  filter.answer(ENOSYS, "timer_create");
  filter.answer(ENOSYS, "mq_notify");
}

}  // namespace

void apply_seccomp(bool has_own_root) {
  const Filter filter;
  close_the_kernel(filter);
  close_the_network(filter, has_own_root);
  keep_freezable(filter);
  filter.load();
}

}  // namespace podium::jail
