// The layers of the sandbox, and which of them work on this machine.
#pragma once

#include <string>
#include <vector>

#include "base/paths.h"

namespace podium {

struct Layer {
  std::string name;
  std::string absence;  // Why it cannot be used. Empty if it is in use.
};

// Tries each layer, once in a process's life. PODIUM_SANDBOX, a list of names or "off", limits
// them.
const std::vector<Layer>& sandbox_layers(const Paths& paths);

std::vector<std::string> active_layers(const Paths& paths);

// What a confined process may reach, beyond the system's programs, podium's files and its own
// folder.
struct Access {
  std::vector<fs::path> read;
  std::vector<fs::path> write;
  bool gpu = false;
  bool keeps_folder = false;  // What it writes in its folder must outlive it.
};

// Makes a file, or all that a folder holds, readable by the sandbox's user whatever the umask.
void share_with_sandbox(const fs::path& path);

// The words to put before a command to run it in `folder` under all active layers.
std::vector<std::string> jail_command(const Paths& paths, const Access& access,
                                      const fs::path& folder);

}  // namespace podium
