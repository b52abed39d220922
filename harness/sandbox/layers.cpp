#include "sandbox/layers.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "sandbox/child.h"
#include "sandbox/policy.h"

namespace podium {
namespace {

using Words = std::vector<std::string>;

constexpr double kProbeSeconds = 20;

constexpr const char* kSystemPaths[] = {"/usr",
                                        "/bin",
                                        "/sbin",
                                        "/lib",
                                        "/lib64",
                                        "/sys",
                                        "/dev/urandom",
                                        "/dev/random",
                                        "/etc/alternatives",
                                        "/etc/passwd",
                                        "/etc/group",
                                        "/etc/localtime",
                                        "/etc/nsswitch.conf",
                                        "/etc/ld.so.cache",
                                        "/etc/ld.so.conf",
                                        "/etc/ld.so.conf.d"};

// Podium's own files. In a build tree some are links into the checkout, which stays closed
// otherwise.
std::vector<fs::path> own_files(const Paths& paths) {
  std::vector<fs::path> files = {paths.worker().parent_path(), paths.libraries(), paths.python(),
                                 paths.include()};
  for (const auto& item : fs::directory_iterator(paths.include())) files.push_back(item.path());
  return files;
}

Words command_for(const Paths& paths, const Words& layers, const Access& access,
                  const fs::path& folder) {
  Words words = {paths.jail(), "--folder", folder};
  const auto add = [&](const char* option, const std::string& value) {
    words.insert(words.end(), {option, value});
  };
  for (const std::string& layer : layers) add("--layer", layer);
  for (const char* path : kSystemPaths) add("--read", path);
  for (const fs::path& path : own_files(paths)) add("--read", path);
  for (const std::string& path : split(environment("LD_LIBRARY_PATH").value_or(""), ":")) {
    if (path.starts_with('/')) add("--read", path);
  }
  for (const fs::path& path : access.read) add("--read", path);
  for (const fs::path& path : access.write) add("--write", path);
  if (access.keeps_folder) add("--write", folder);
  for (const char* device : {"/dev/null", "/dev/zero"}) add("--write", device);
  if (access.gpu) {
    for (const auto& item : fs::directory_iterator("/dev")) {
      if (item.path().filename().string().starts_with("nvidia") && item.is_character_file()) {
        add("--write", item.path());
      }
    }
  }
  words.emplace_back("--");
  return words;
}

// Why podium's worker cannot start under these layers; empty if it can.
std::string try_layers(const Paths& paths, const Words& layers) {
  const TempFolder folder(paths.scratch());
  ChildOptions options;
  options.jail = command_for(paths, layers, {}, folder.path());
  options.argv = {paths.worker(), "--probe"};
  options.folder = folder.path();
  try {
    const ChildResult result = run_child(options, kProbeSeconds);
    if (result.exit.succeeded()) return "";
    return result.output.empty() ? "a trial " + result.exit.describe() : indent(result.output, "");
  } catch (const JudgeError& error) {
    return error.what();
  }
}

std::vector<Layer> probe(const Paths& paths) {
  const Words all(kLayerNames.begin(), kLayerNames.end());
  const auto setting = environment("PODIUM_SANDBOX");
  const Words wanted = !setting ? all : *setting == "off" ? Words() : split(*setting, ", ");
  for (const std::string& name : wanted) {
    if (std::ranges::count(all, name) == 0) {
      throw UsageError("PODIUM_SANDBOX: no layer is named '{}'; {}", name, suggest(name, all));
    }
  }

  std::vector<Layer> layers;
  Words candidates;
  for (const std::string& name : all) {
    if (name == kOtherUser && geteuid() != 0) continue;  // There is no privilege to give up.
    const bool asked = std::ranges::count(wanted, name) > 0;
    layers.push_back({name, asked ? "" : "left out by PODIUM_SANDBOX"});
    if (asked) candidates.push_back(name);
  }
  if (try_layers(paths, candidates).empty()) return layers;

  Words working;
  for (Layer& layer : layers) {
    if (!layer.absence.empty()) continue;
    working.push_back(layer.name);
    layer.absence = try_layers(paths, working);
    if (!layer.absence.empty()) working.pop_back();
  }
  return layers;
}

}  // namespace

const std::vector<Layer>& sandbox_layers(const Paths& paths) {
  static const std::vector<Layer> layers = probe(paths);
  return layers;
}

Words active_layers(const Paths& paths) {
  Words names;
  for (const Layer& layer : sandbox_layers(paths)) {
    if (layer.absence.empty()) names.push_back(layer.name);
  }
  return names;
}

void share_with_sandbox(const fs::path& path) {
  if (geteuid() != 0) return;
  const auto open_up = [](const fs::path& item) {
    if (!fs::is_symlink(item))
      fs::permissions(item, fs::perms::others_read | fs::perms::others_exec, fs::perm_options::add);
  };
  if (!fs::is_directory(path)) return open_up(path);
  for (const auto& item : fs::recursive_directory_iterator(path)) open_up(item.path());
}

Words jail_command(const Paths& paths, const Access& access, const fs::path& folder) {
  return command_for(paths, active_layers(paths), access, folder);
}

}  // namespace podium
