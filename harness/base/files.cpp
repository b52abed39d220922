#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <atomic>
#include <cstdlib>

#include "base/error.h"
#include "base/text.h"

namespace podium {
namespace {

constexpr std::string_view kTempPrefix = "podium-job-";

void write_all(const UniqueFd& fd, std::string_view content, const fs::path& path) {
  while (!content.empty()) {
    const ssize_t count = write(fd.get(), content.data(), content.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) throw JudgeError("cannot write {}: {}", path.string(), errno_text());
    content.remove_prefix(count);
  }
}

bool is_stream(const fs::path& path) {
  struct stat info {};
  return stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode);
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  fs::path target = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw UsageError("cannot write {}: {}", path.string(), error.message());
  return target;
}

UniqueFd open_folder(const fs::path& path) {
  return UniqueFd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

void remove_abandoned(const fs::path& parent) {
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(parent, ignored)) {
    if (!item.path().filename().string().starts_with(kTempPrefix)) continue;
    const UniqueFd fd = open_folder(item.path());
    if (fd && flock(fd.get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(item.path(), ignored);
  }
}

}  // namespace

std::string read_text(const fs::path& path, size_t limit_bytes) {
  const UniqueFd fd(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct stat info {};
  if (!fd || fstat(fd.get(), &info) != 0) {
    throw UsageError("cannot read {}: {}", path.string(), errno_text());
  }
  if (!S_ISREG(info.st_mode)) throw UsageError("{} is not a regular file", path.string());

  std::string content;
  char chunk[1 << 14];
  while (const ssize_t count = read(fd.get(), chunk, sizeof chunk)) {
    if (count < 0) throw UsageError("cannot read {}: {}", path.string(), errno_text());
    content.append(chunk, count);
    if (content.size() > limit_bytes) {
      throw UsageError("{} is larger than the limit of {}", path.string(), byte_size(limit_bytes));
    }
  }
  return without_byte_order_mark(content);
}

void create_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw UsageError("cannot create the folder {}: {}", path.string(), error.message());
}

void require_writable(const fs::path& path) {
  if (is_stream(path)) return;
  const fs::path target = resolved(path);
  if (fs::is_directory(target) || !path.has_filename()) {
    throw UsageError("cannot write {}: it is a folder", path.string());
  }
  create_folder(target.parent_path());
  std::string probe = target.parent_path() / ".podium-XXXXXX";
  const UniqueFd fd(mkostemp(probe.data(), O_CLOEXEC));
  if (!fd) throw UsageError("cannot write {}: {}", path.string(), errno_text());
  unlink(probe.c_str());
}

void write_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    const UniqueFd fd(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!fd) throw UsageError("cannot write {}: {}", path.string(), errno_text());
    write_all(fd, content, path);
    return;
  }
  static std::atomic<int> serial;
  const fs::path target = resolved(path);
  create_folder(target.parent_path());
  const fs::path draft = target.parent_path() / fmt::format(".podium-{}-{}", getpid(), serial++);
  const UniqueFd fd(open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!fd) throw UsageError("cannot write {}: {}", path.string(), errno_text());
  try {
    write_all(fd, content, path);
    if (fdatasync(fd.get()) != 0 || rename(draft.c_str(), target.c_str()) != 0) {
      throw JudgeError("cannot write {}: {}", path.string(), errno_text());
    }
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

std::optional<fs::path> find_program(const std::string& name) {
  const auto runnable = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (name.find('/') != std::string::npos) {
    return runnable(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  }
  for (const std::string& folder : split(environment("PATH").value_or("/usr/bin:/bin"), ":")) {
    if (runnable(fs::path(folder) / name)) return fs::absolute(fs::path(folder) / name);
  }
  return std::nullopt;
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

FileLock::FileLock(const fs::path& path, const std::function<void()>& on_wait) {
  // O_CREAT is refused on another user's file in a sticky folder, so try without it first.
  constexpr int kFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  fd_ = UniqueFd(open(path.c_str(), kFlags));
  if (!fd_) {
    fd_ = UniqueFd(open(path.c_str(), kFlags | O_CREAT, 0444));
    if (!fd_) throw JudgeError("cannot open the lock {}: {}", path.string(), errno_text());
    fchmod(fd_.get(), 0444);
  }
  if (flock(fd_.get(), LOCK_EX | LOCK_NB) == 0) return;
  if (on_wait) on_wait();
  while (flock(fd_.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw JudgeError("cannot lock {}: {}", path.string(), errno_text());
  }
}

TempFolder::TempFolder(const fs::path& parent) {
  create_folder(parent);
  const FileLock sweep(parent / ".lock");  // No one may sweep between our mkdtemp and flock.
  remove_abandoned(parent);
  std::string name = parent / (std::string(kTempPrefix) + "XXXXXX");
  if (mkdtemp(name.data()) == nullptr) {
    throw JudgeError("cannot create a folder in {}: {}", parent.string(), errno_text());
  }
  path_ = name;
  lock_ = open_folder(path_);
  if (!lock_ || flock(lock_.get(), LOCK_EX) != 0) {
    throw JudgeError("cannot lock {}: {}", name, errno_text());
  }
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace podium
