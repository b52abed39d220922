// The interpreter for Python entries, and what takes the place of compiling one.
#pragma once

#include "compile/compiler.h"

namespace podium {

struct Python {
  fs::path program;
  std::string version;  // "Python 3.12.3, torch 2.11.0+cu130"
  bool has_torch = false;
  bool has_cuda = false;
  std::vector<fs::path> folders;       // Its installation and its packages.
  std::vector<std::string> variables;  // What a child needs in order to find the same packages.

  // What to install, if anything is missing.
  std::optional<std::string> cannot_run_on(DeviceKind kind) const;
};

// PODIUM_PYTHON, or python3 from PATH. Throws a JudgeError if it cannot be run.
const Python& find_python(const Paths& paths);

// Checks the entry's syntax, and puts its file in the cache.
std::variant<Plugin, Fault> stage_python(const Source& source, const Paths& paths, DeviceKind kind);

}  // namespace podium
