// Namespaces, the private root, and the change of user.
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "base/unique_fd.h"
#include "sandbox/jail/jail.h"
#include "sandbox/policy.h"

namespace podium::jail {
namespace {

constexpr uid_t kNobody = 65534;
constexpr int kMostLinks = 40;

void write_setting(const char* file, const std::string& text) {
  const UniqueFd fd(open(file, O_WRONLY | O_CLOEXEC));
  require(fd && write(fd.get(), text.data(), text.size()) >= 0, std::string("writing ") + file);
}

// We stay who we are in it. Returns false if the machine allows none.
bool enter_user_namespace() {
  const std::string user = std::to_string(geteuid()), group = std::to_string(getegid());
  if (unshare(CLONE_NEWUSER) != 0) return false;
  write_setting("/proc/self/setgroups", "deny");
  write_setting("/proc/self/uid_map", user + " " + user + " 1");
  write_setting("/proc/self/gid_map", group + " " + group + " 1");
  return true;
}

void mount_scratch(const fs::path& at, const char* mode) {
  const std::string options = std::string("mode=") + mode +
                              ",size=" + std::to_string(kScratchBytes) +
                              ",nr_inodes=" + std::to_string(kScratchFiles);
  fs::create_directories(at);
  require(mount("scratch", at.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, options.c_str()) == 0,
          "mounting " + at.string());
}

// Builds a tree under `root` in which chosen host paths lead where they do on the host.
class Mirror {
 public:
  explicit Mirror(fs::path root) : root_(std::move(root)) {}

  fs::path inside(const fs::path& path) const { return root_ / path.relative_path(); }

  // Copies the links on the way to `path`, and returns where it really is.
  fs::path trace(const fs::path& path, int links = 0) const {
    fs::path real = "/";
    for (const fs::path& part : path.relative_path()) {
      if (part.empty() || part == ".") continue;
      const fs::path next = part == ".." ? real.parent_path() : real / part;
      if (!fs::is_symlink(next) || links > kMostLinks) {
        if (fs::is_directory(next)) fs::create_directories(inside(next));
        real = next;
        continue;
      }
      if (!fs::is_symlink(inside(next))) fs::copy_symlink(next, inside(next));
      real = trace(real / fs::read_symlink(next), links + 1);
    }
    return real;
  }

  void bind(const fs::path& real, bool writable) const {
    const fs::path target = inside(real);
    if (!fs::exists(target)) require(mknod(target.c_str(), S_IFREG | 0444, 0) == 0, target);
    require(mount(real.c_str(), target.c_str(), nullptr, MS_BIND | MS_REC, nullptr) == 0,
            "binding " + real.string());
    if (!writable) make_read_only(target, AT_RECURSIVE);
  }

  static void make_read_only(const fs::path& target, unsigned flags) {
    mount_attr attributes{};
    attributes.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID;
    require(mount_setattr(AT_FDCWD, target.c_str(), flags, &attributes, sizeof attributes) == 0,
            "making " + target.string() + " read-only");
  }

 private:
  fs::path root_;
};

}  // namespace

void enter_namespaces() {
  if (geteuid() != 0) require(enter_user_namespace(), "making a user namespace");
  require(unshare(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC) == 0,
          "making namespaces");
  require(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0, "making mounts private");
}

void change_root(const Files& files) {
  // The new root is built over the host's /proc, which nothing is bound from. It cannot be the
  // job's folder, since that may itself be bound.
  const Mirror root("/proc");
  umask(022);
  mount_scratch(root.inside("/"), "755");
  mount_scratch(root.inside("/tmp"), "1777");
  mount_scratch(root.inside("/dev/shm"), "1777");
  fs::create_directory_symlink("/proc/self/fd", root.inside("/dev/fd"));
  for (const int fd : {0, 1, 2}) {
    constexpr const char* kNames[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    fs::create_symlink("fd/" + std::to_string(fd), root.inside(kNames[fd]));
  }

  std::map<fs::path, bool> writable;  // Sorted, so a folder is bound before what it holds.
  for (const fs::path& path : files.read) writable.emplace(root.trace(path), false);
  for (const fs::path& path : files.write) writable[root.trace(path)] = true;
  const fs::path folder = root.trace(files.folder);
  for (const auto& [real, may_write] : writable) root.bind(real, may_write);
  if (!writable.contains(folder)) mount_scratch(root.inside(folder), "777");

  fs::create_directory(root.inside("/proc"));
  require(mount("proc", root.inside("/proc").c_str(), "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC,
                nullptr) == 0,
          "mounting /proc");
  require(chdir(root.inside("/").c_str()) == 0 && syscall(SYS_pivot_root, ".", ".") == 0 &&
              umount2(".", MNT_DETACH) == 0,
          "changing the root");
  Mirror::make_read_only("/", 0);
}

void become_other_user(const Files& files) {
  for (const fs::path& path : files.write) {
    if (fs::is_directory(path))
      require(chown(path.c_str(), kNobody, kNobody) == 0, "handing over " + path.string());
  }
  require(fchown(STDOUT_FILENO, kNobody, kNobody) == 0,
          "handing over the output");  // For /dev/stdout.
  require(setgroups(0, nullptr) == 0 && setgid(kNobody) == 0 && setuid(kNobody) == 0,
          "changing the user");
  prctl(PR_SET_DUMPABLE, 1);  // Or /proc/self would stay root's.
  enter_user_namespace();     // Where it can, the task limit then counts this job alone.
}

void limit_tasks() {
  rlimit limit{};
  getrlimit(RLIMIT_NPROC, &limit);
  limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(kMostTasks, limit.rlim_max);
  require(setrlimit(RLIMIT_NPROC, &limit) == 0, "limiting tasks");
}

}  // namespace podium::jail
