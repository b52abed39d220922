// Reading, writing and locking files. Failures name the path and the cause.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/unique_fd.h"

namespace podium {

namespace fs = std::filesystem;

// A regular file of at most `limit_bytes`, without its byte-order mark. UTF-16 becomes UTF-8.
std::string read_text(const fs::path& path, size_t limit_bytes);

void create_folder(const fs::path& path);

// Creates the folders above `path`, and throws now if write_file would fail later.
void require_writable(const fs::path& path);

// Replaces the file in one step: a reader sees the old content or the new. Links are followed, and
// pipes and devices are written in place.
void write_file(const fs::path& path, std::string_view content);

std::optional<fs::path> find_program(const std::string& name);

// The value of an environment variable, unless it is unset or empty.
std::optional<std::string> environment(const char* name);

// An exclusive lock between processes and threads. It ends with its owner, however that ends.
class FileLock {
 public:
  // `on_wait` is called once if someone else holds the lock.
  explicit FileLock(const fs::path& path, const std::function<void()>& on_wait = {});

 private:
  UniqueFd fd_;
};

// A private folder that is removed with its owner. Making one also removes the folders that killed
// processes left in the same parent.
class TempFolder {
 public:
  explicit TempFolder(const fs::path& parent);
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
  UniqueFd lock_;
};

}  // namespace podium
