// What every command works with. Devices are opened when first needed.
#pragma once

#include "cli/console.h"
#include "cli/options.h"
#include "judge/catalog.h"
#include "judge/judge.h"

namespace podium {

// An entry, read and named.
struct Entry {
  fs::path path;
  Source source;
  std::string name;
};

class Context {
 public:
  explicit Context(Options options);

  const Options options;
  const Paths paths;
  const Catalog catalog;
  Console console;

  // The kind that --device names; nothing for "auto".
  std::optional<DeviceKind> asked_kind() const;

  // The judge for this kind of device. Throws a JudgeError if it cannot be used.
  Judge& judge_for(DeviceKind kind);

  // The device that --device names; for "auto", a GPU if one can be used.
  Judge& default_judge();

  // Judges on the device that --device names or, for "auto", the one that the entry is written for.
  Report judge(const Spec& spec, const Entry& entry, Job job);

  // Compiles, side by side, what judging these entries will need.
  void precompile(const std::vector<const Spec*>& specs, const std::vector<Entry>& entries);

 private:
  Judge& judge_of(const Source& source);

  std::map<DeviceKind, std::unique_ptr<Judge>> judges_;
  bool has_no_gpu_ = false;
};

// Throws a UsageError unless `text` can be an entry's or a user's name.
void require_name(const std::string& text, const char* what);

Entry read_entry(const fs::path& path);

// The worst of the reports' outcomes.
ExitCode exit_code(const std::vector<Report>& reports);

}  // namespace podium
