// How to start the worker for one entry.
#pragma once

#include "compile/compiler.h"
#include "device/device.h"
#include "model/job.h"
#include "sandbox/layers.h"

namespace podium {

struct WorkerProgram {
  std::vector<std::string> argv;  // The device and the arena's size are appended.
  std::vector<std::string> variables;
  Access access;
  Range heap;  // The end of the arena, after the tensors. Outputs may lie anywhere in it.
  // Times the time limit, for loading, set-up and a case's first call, in which Python compiles.
  double first_time_factor = 1;
  uint64_t memory_bytes = Job().memory_limit_mib << 20;
};

WorkerProgram plugin_program(const Paths& paths, const Plugin& plugin, size_t tensor_bytes);

// For a compiled or a Python entry. `user` chooses the caches of Triton and the like.
WorkerProgram worker_program(const Paths& paths, const Device& device, const Plugin& plugin,
                             size_t tensor_bytes, const fs::path& problem_folder,
                             const std::string& user);

}  // namespace podium
