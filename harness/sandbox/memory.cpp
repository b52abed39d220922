#include "sandbox/memory.h"

#include <cctype>
#include <fstream>

#include "base/files.h"

namespace podium {
namespace {

uint64_t memory_of(const fs::path& process) {
  uint64_t kibibytes = 0;
  std::ifstream status(process / "status");
  for (std::string line; std::getline(status, line);) {
    for (const std::string_view key : {"RssAnon:", "RssShmem:", "VmSwap:"}) {
      if (line.starts_with(key)) kibibytes += std::strtoull(&line[key.size()], nullptr, 10);
    }
  }
  return kibibytes << 10;
}

}  // namespace

uint64_t memory_in_use(pid_t pid, bool has_own_proc) {
  const fs::path process = "/proc/" + std::to_string(pid);
  std::error_code error;
  fs::directory_iterator item(process / "root/proc", error), end;
  if (!has_own_proc || error) return memory_of(process);
  uint64_t total = 0;
  for (; item != end; item.increment(error)) {
    if (std::isdigit(item->path().filename().c_str()[0]) != 0) total += memory_of(item->path());
  }
  return total;
}

}  // namespace podium
