// A snapshot of source code. What is hashed, compiled and stored is this, never the files again.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/device_facts.h"
#include "base/files.h"

namespace podium {

inline constexpr size_t kMaxSourceBytes = 8 << 20;
inline constexpr size_t kMaxSourceFiles = 1000;

struct Source {
  std::map<std::string, std::string> files;  // By relative path.
  std::vector<std::string> units;            // The files that are compiled; the rest are headers.

  bool is_python() const;
  // CUDA if any unit is a .cu file. Python runs on either device, and has none.
  std::optional<DeviceKind> required_device() const;
  bool runs_on(DeviceKind kind) const { return required_device().value_or(kind) == kind; }
  std::string hash() const;
};

bool is_unit(const fs::path& path);
bool is_cuda_unit(const fs::path& path);
bool is_python_file(const fs::path& path);

// One .cpp, .cu or .py file, or a folder: its top-level .cpp and .cu files, with all headers below
// it.
Source load_entry(const fs::path& path);

// One file of a folder as the only unit, with the headers beside it.
Source load_unit_with_headers(const fs::path& file);

// The file's name without its extension, or the folder's name.
std::string default_entry_name(const fs::path& path);

}  // namespace podium
