// Finds problems, and the files that belong to them.
#pragma once

#include "base/paths.h"
#include "model/spec.h"

namespace podium {

class Catalog {
 public:
  // Looks in the folders of PODIUM_PROBLEM_PATH, then among podium's own problems.
  explicit Catalog(Paths paths) : paths_(std::move(paths)) {}

  // Sorted by name. Of two with one name, the first on the path counts.
  std::vector<Spec> all() const;

  // By name, alias or folder. Throws a UsageError with the nearest name.
  Spec find(const std::string& name_or_folder) const;

 private:
  std::vector<fs::path> folders() const;
  Spec load(const fs::path& folder) const;

  Paths paths_;
};

// The problem's own entries: those in its `submissions` folder, or else in submissions/NAME beside
// the folder that holds it.
std::vector<fs::path> house_entries(const Spec& spec, DeviceKind kind);

// The file in its `starters` folder for "cpp", "cuda", "ptx" or "python".
fs::path starter(const Spec& spec, const std::string& language);

std::string statement(const Spec& spec);

}  // namespace podium
