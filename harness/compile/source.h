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

  // CUDA if any unit is a .cu file.
  DeviceKind device_kind() const;
  std::string hash() const;
};

bool is_unit(const fs::path& path);
bool is_cuda_unit(const fs::path& path);

// One .cpp or .cu file, or a folder: its top-level .cpp and .cu files, with all headers below it.
Source load_entry(const fs::path& path);

// One file of a folder as the only unit, with the headers beside it.
Source load_unit_with_headers(const fs::path& file);

// The file's name without its extension, or the folder's name.
std::string default_entry_name(const fs::path& path);

}  // namespace podium
