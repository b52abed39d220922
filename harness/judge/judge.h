// A job in, a report out. Every command that judges an entry comes through here.
#pragma once

#include <functional>

#include "compile/compiler.h"
#include "device/device.h"
#include "judge/problem.h"
#include "model/job.h"
#include "model/report.h"

namespace podium {

// Told what is being done, in a few words.
using Progress = std::function<void(const std::string&)>;

// One device, with its compiler.
class Judge {
 public:
  Judge(Paths paths, std::unique_ptr<Device> device, Progress progress);

  Device& device() const { return *device_; }
  const Compiler& compiler() const { return compiler_; }
  const Progress& progress() const { return progress_; }

  // Compiles problems and entries side by side, so that later steps find them in the cache.
  void precompile(const std::vector<const Spec*>& specs, const std::vector<const Source*>& entries,
                  bool with_solvers = false);

  Problem load_problem(const Spec& spec) const;

  // Waits until no other podium on this machine uses the device.
  FileLock claim_device() const;

  // Bad requests, such as an unknown case, throw a UsageError. Everything else is in the report.
  Report judge(const Spec& spec, const Source& entry, const Job& job);

 private:
  void judge_cases(const Problem& problem, const Plugin& plugin,
                   const std::vector<const Case*>& cases, const Job& job, Report& report) const;

  Paths paths_;
  std::unique_ptr<Device> device_;
  Compiler compiler_;
  Progress progress_;
  std::map<std::string, std::variant<Plugin, Fault>>
      compiled_;  // By entry hash, so that none is compiled twice.
};

// A report that names the job and the entry, with nothing run yet.
Report blank_report(const Spec& spec, const Source& entry, const Job& job);

// The cases that a job runs on a device: the untimed ones first.
std::vector<const Case*> select_cases(const Spec& spec, const Job& job, DeviceKind kind);

}  // namespace podium
