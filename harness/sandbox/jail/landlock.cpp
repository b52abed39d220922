// Landlock: files by path, and on newer kernels TCP, abstract sockets and signals too.
#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/unique_fd.h"
#include "sandbox/jail/jail.h"

namespace podium::jail {
namespace {

// Older system headers lack the later fields and rights.
struct Ruleset {
  uint64_t files, network, scopes;
};
constexpr uint64_t kTruncate = 1 << 14, kDeviceIoctl = 1 << 15;
constexpr uint64_t kRead =
    LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kOfFiles = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE |
                              LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate | kDeviceIoctl;

// Everything that this version of Landlock can refuse.
Ruleset all_of(long version) {
  const int file_rights = version >= 5 ? 16 : version >= 3 ? 15 : version == 2 ? 14 : 13;
  return {(uint64_t{1} << file_rights) - 1, version >= 4 ? 3U : 0U, version >= 6 ? 3U : 0U};
}

void allow(const UniqueFd& ruleset, const fs::path& path, uint64_t rights) {
  const UniqueFd fd(open(path.c_str(), O_PATH | O_CLOEXEC));
  if (!fd) return;  // Out of this user's reach anyway.
  const landlock_path_beneath_attr rule{fs::is_directory(path) ? rights : rights & kOfFiles,
                                        fd.get()};
  require(syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0,
          "allowing " + path.string());
}

}  // namespace

void apply_landlock(const Files& files, bool has_own_root) {
  const long version =
      syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  require(version > 0, "the kernel has no Landlock");
  const Ruleset handled = all_of(version);
  const UniqueFd ruleset(
      static_cast<int>(syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0)));
  require(static_cast<bool>(ruleset), "making a Landlock ruleset");

  for (const fs::path& path : files.read) allow(ruleset, path, kRead);
  for (const fs::path& path : files.write) allow(ruleset, path, handled.files);
  allow(ruleset, files.folder, handled.files);
  allow(ruleset, "/proc", kRead);
  // The CUDA driver names its threads through this folder, and fails to start if it cannot.
  const uint64_t write = (LANDLOCK_ACCESS_FS_WRITE_FILE | kTruncate) & handled.files;
  allow(ruleset, has_own_root && geteuid() != 0 ? "/proc" : "/proc/self/task", write);
  if (has_own_root) {
    allow(ruleset, "/tmp", handled.files);
    allow(ruleset, "/dev/shm", handled.files);
  }
  require(syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0, "applying Landlock");
}

}  // namespace podium::jail
