// Serves cudaMalloc from the arena's heap, so that the judge can seal a tensor that PyTorch made
// where it lies, with no copy. Loaded before the CUDA runtime, these definitions take its place.
// Unlike a pluggable allocator, this keeps PyTorch's caching and its graph pools as they are.
#include <dlfcn.h>
#include <link.h>

#include <cstdint>
#include <cstring>
#include <mutex>

#include "worker/first_fit.h"

namespace {

constexpr int kCudaSuccess = 0, kCudaErrorInitialization = 3;

std::mutex heap_mutex;
uintptr_t heap_start = 0;
podium::FirstFit heap;

// RTLD_NEXT would not find it: that searches only what this library depends on.
void* find_loaded_runtime() {
  const char* path = nullptr;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        if (std::strstr(library->dlpi_name, "/libcudart") == nullptr) return 0;
        *static_cast<const char**>(found) = library->dlpi_name;
        return 1;
      },
      static_cast<void*>(&path));
  return path != nullptr ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : nullptr;
}

template <class... Args>
int call_runtime(const char* name, Args... args) {
  static void* const runtime = find_loaded_runtime();
  auto* function =
      runtime != nullptr ? reinterpret_cast<int (*)(Args...)>(dlsym(runtime, name)) : nullptr;
  return function != nullptr ? function(args...) : kCudaErrorInitialization;
}

}  // namespace

extern "C" void podium_use_heap(void* start, size_t bytes) {
  heap_start = reinterpret_cast<uintptr_t>(start);
  heap = podium::FirstFit(bytes);
}

extern "C" int cudaMalloc(void** data, size_t bytes) {
  const std::lock_guard lock(heap_mutex);
  const std::optional<size_t> offset = heap.allocate(bytes);
  if (!offset) return call_runtime("cudaMalloc", data, bytes);
  *data = reinterpret_cast<void*>(heap_start + *offset);
  return kCudaSuccess;
}

extern "C" int cudaFree(void* data) {
  const std::lock_guard lock(heap_mutex);
  if (!heap.release(reinterpret_cast<uintptr_t>(data) - heap_start)) {
    return call_runtime("cudaFree", data);
  }
  return call_runtime("cudaDeviceSynchronize");  // Callers rely on cudaFree waiting for the GPU.
}
