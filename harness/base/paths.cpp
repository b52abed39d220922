#include "base/paths.h"

#include "base/error.h"

namespace podium {
namespace {

fs::path find_home() {
  if (const auto home = environment("PODIUM_HOME")) return fs::absolute(*home);
  if (const auto data = environment("XDG_DATA_HOME"); data && data->starts_with('/')) {
    return fs::path(*data) / "podium";
  }
  if (const auto user = environment("HOME")) return fs::absolute(*user) / ".local/share/podium";
  throw UsageError("set PODIUM_HOME or HOME: podium needs a folder for its store and cache");
}

}  // namespace

Paths Paths::discover() {
  return {fs::canonical("/proc/self/exe").parent_path().parent_path(), find_home()};
}

}  // namespace podium
