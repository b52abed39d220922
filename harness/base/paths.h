// Where podium's own files and the user's state lie.
#pragma once

#include "base/files.h"

namespace podium {

struct Paths {
  fs::path prefix;  // The installed tree, or a build tree, which has the same shape.
  fs::path home;

  // The prefix is found from the running program, the home from PODIUM_HOME or XDG_DATA_HOME.
  static Paths discover();

  fs::path worker() const { return prefix / "libexec/podium/podium-worker"; }
  fs::path jail() const { return prefix / "libexec/podium/podium-jail"; }
  fs::path include() const { return prefix / "include/podium-sdk"; }
  fs::path libraries() const { return prefix / "lib/podium"; }
  fs::path share() const { return prefix / "share/podium"; }

  fs::path python() const { return share() / "python"; }

  fs::path store() const { return home / "store.sqlite3"; }
  fs::path cache() const { return home / "cache"; }
  fs::path scratch() const { return home / "scratch"; }
  fs::path results() const { return home / "results"; }
};

}  // namespace podium
