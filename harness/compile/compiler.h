// Turns source into a plugin, once for each content. Safe to call from many threads and processes.
#pragma once

#include <variant>

#include "base/paths.h"
#include "compile/source.h"
#include "compile/toolchain.h"
#include "model/verdict.h"

namespace podium {

enum class PluginKind { kEntry, kProblem, kSolvers };

struct Plugin {
  fs::path file;
  std::vector<fs::path> needs;  // What else its worker must be able to read.
  std::string compiler;
  std::string flags;
};

class Compiler {
 public:
  static constexpr double kTimeLimitSeconds = 300;
  static constexpr uint64_t kMemoryBytes = uint64_t{8} << 30;

  Compiler(Paths paths, DeviceFacts device);

  const std::string& version() const { return toolchain_.version; }

  // The fault is a compile error, or that the entry needs another GPU.
  std::variant<Plugin, Fault> compile(const Source& source, PluginKind kind) const;

 private:
  struct Command {
    std::vector<std::string> flags;  // Before the units. They name no path, so reports hold them.
    std::vector<std::string> libraries;  // After the units.
  };

  bool cuda() const { return device_.kind == DeviceKind::kCuda; }
  std::variant<Command, Fault> command_for(const Source& source, PluginKind kind) const;
  std::vector<std::string> path_arguments(PluginKind kind) const;
  std::string cache_key(const Source& source, PluginKind kind, const Command& command) const;
  std::optional<Fault> build(const Source& source, PluginKind kind, const Command& command,
                             const fs::path& target) const;

  Paths paths_;
  DeviceFacts device_;
  Toolchain toolchain_;
};

}  // namespace podium
