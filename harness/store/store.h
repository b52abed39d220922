// Every submission's report and source, in one SQLite file. Many processes may use it at once.
#pragma once

#include <map>
#include <vector>

#include "model/report.h"
#include "store/sqlite.h"

namespace podium {

class Store {
 public:
  using Files = std::map<std::string, std::string>;

  // Creates the file, or brings an older one up to date.
  explicit Store(const fs::path& file);

  // On disk when it returns.
  void add(const Report& report, const Files& source);

  // The reports that can be ranked, oldest first. An empty name means every problem.
  std::vector<Report> rankable(const std::string& problem) const;

  Files source(const std::string& entry_hash) const;

 private:
  Database database_;
};

}  // namespace podium
