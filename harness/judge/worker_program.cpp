#include "judge/worker_program.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "compile/python.h"

namespace podium {
namespace {

constexpr double kPythonFirstTimeFactor = 15;
constexpr size_t kLeastHeapBytes = size_t{4} << 30, kHeapOverTensors = 4;

Access access_for(const Plugin& plugin) {
  Access access{plugin.needs, {}};
  access.read.push_back(plugin.file);
  return access;
}

size_t heap_bytes(const Device& device, size_t tensor_bytes) {
  if (device.facts().kind == DeviceKind::kCpu) return 0;
  return std::min(kLeastHeapBytes + kHeapOverTensors * tensor_bytes, device.free_bytes() / 4);
}

}  // namespace

WorkerProgram plugin_program(const Paths& paths, const Plugin& plugin, size_t tensor_bytes) {
  return {{paths.worker(), plugin.file}, {}, access_for(plugin), {tensor_bytes, tensor_bytes}};
}

WorkerProgram worker_program(const Paths& paths, const Device& device, const Plugin& plugin,
                             size_t tensor_bytes, const fs::path& problem_folder,
                             const std::string& user) {
  if (!is_python_file(plugin.file)) return plugin_program(paths, plugin, tensor_bytes);
  const Python& python = find_python(paths);
  const Range heap{tensor_bytes, tensor_bytes + heap_bytes(device, tensor_bytes)};
  // By layers too: what a confined entry wrote must never be loaded by a freer one.
  const std::string owner =
      Hasher().add(user).add(python.version).add(join(active_layers(paths), ",")).hex();
  const fs::path caches = paths.cache() / ("user-" + owner.substr(0, 32));
  create_folder(caches);
  const fs::path adapter = fs::absolute(problem_folder) / "adapter.py";
  Access access = access_for(plugin);
  access.read.push_back(adapter);
  access.write.push_back(caches);
  return {{python.program, "-uB", paths.python() / "worker.py", paths.libraries(), plugin.file,
           adapter, caches, std::to_string(heap.begin), std::to_string(heap.size())},
          python.variables,
          access,
          heap,
          kPythonFirstTimeFactor};
}

}  // namespace podium
