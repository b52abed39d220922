// The compilers on this machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/device_facts.h"
#include "base/files.h"

namespace podium {

struct Toolchain {
  fs::path program;
  std::vector<fs::path> folders;  // Where it, and any compiler that it calls, is installed.
  std::string version;            // One line; for nvcc it names the host compiler too.
};

// g++, or nvcc from PATH, CUDA_HOME or /usr/local/cuda. Throws a JudgeError that says what to
// install.
Toolchain find_toolchain(DeviceKind kind);

}  // namespace podium
