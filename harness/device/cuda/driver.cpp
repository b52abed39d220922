#include "device/cuda/driver.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"

namespace podium::cuda {
namespace {

template <class Function>
Function* look_up(const char* name) {
  constexpr unsigned kApiVersion = 12000;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, kApiVersion, cudaEnableDefault), name);
  if (function == nullptr) throw JudgeError("the CUDA driver has no {}; update it", name);
  return reinterpret_cast<Function*>(function);
}

#define DRIVER(name)                                        \
  [] {                                                      \
    static auto* function = look_up<decltype(name)>(#name); \
    return function;                                        \
  }()

void require(CUresult status, const char* what) {
  if (status == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  DRIVER(cuGetErrorString)(status, &text);
  throw JudgeError("{}: {}", what, text);
}

CUdeviceptr address_of(std::byte* data) { return reinterpret_cast<CUdeviceptr>(data); }

CUmemLocation location_of(int device) {
  CUmemLocation location{};
  location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  location.id = device;
  return location;
}

// The mapping keeps the allocation alive, so the handle is released here.
Buffer map(int device, CUmemGenericAllocationHandle handle, size_t bytes) {
  const std::shared_ptr<void> release(nullptr, [handle](void*) { DRIVER(cuMemRelease)(handle); });
  CUdeviceptr start = 0;
  require(DRIVER(cuMemAddressReserve)(&start, bytes, 0, 0, 0), "reserving the arena");
  Buffer memory(reinterpret_cast<std::byte*>(start), [start, bytes](std::byte*) {
    DRIVER(cuMemUnmap)(start, bytes);
    DRIVER(cuMemAddressFree)(start, bytes);
  });
  require(DRIVER(cuMemMap)(start, bytes, 0, handle, 0), "mapping the arena");
  const CUmemAccessDesc access{location_of(device), CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  require(DRIVER(cuMemSetAccess)(start, bytes, &access, 1), "opening the arena");
  return memory;
}

// Dense 16-bit operations a multiprocessor and cycle, for the data-centre parts that we know.
double flops_per_cycle(int major, int minor) {
  if (major == 8 && minor == 0) return 2048;
  if (major == 9) return 4096;
  return major == 10 ? 8192 : 0;
}

}  // namespace

void check(cudaError_t status, const char* what) {
  if (status != cudaSuccess) throw JudgeError("{}: {}", what, cudaGetErrorString(status));
}

Stream create_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
  return {stream, cudaStreamDestroy};
}

void enqueue_wait(cudaStream_t stream, std::byte* word, uint32_t value) {
  require(DRIVER(cuStreamWaitValue32)(stream, address_of(word), value, CU_STREAM_WAIT_VALUE_EQ),
          "CUDA error");
}

void enqueue_write(cudaStream_t stream, std::byte* word, uint32_t value) {
  require(DRIVER(cuStreamWriteValue32)(stream, address_of(word), value, 0), "CUDA error");
}

Arena export_arena(int device, size_t bytes) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location = location_of(device);
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  size_t page = 0;
  require(
      DRIVER(cuMemGetAllocationGranularity)(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
      "sizing the arena");
  bytes = (bytes + page - 1) / page * page;

  CUmemGenericAllocationHandle handle = 0;
  require(DRIVER(cuMemCreate)(&handle, bytes, &properties, 0),
          fmt::format("allocating an arena of {}", byte_size(bytes)).c_str());
  int fd = -1;
  const CUresult exported = DRIVER(cuMemExportToShareableHandle)(
      &fd, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0);
  Arena arena{map(device, handle, bytes), UniqueFd(fd), bytes};
  require(exported, "sharing the arena");
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  return arena;
}

Buffer import_arena(int device, int fd, size_t bytes) {
  CUmemGenericAllocationHandle handle = 0;
  require(DRIVER(cuMemImportFromShareableHandle)(&handle, reinterpret_cast<void*>(intptr_t{fd}),
                                                 CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
          "importing the arena");
  return map(device, handle, bytes);
}

DeviceFacts read_facts(int device) {
  cudaDeviceProp gpu{};
  int driver = 0, core_khz = 0, memory_khz = 0;
  check(cudaGetDeviceProperties(&gpu, device), "reading the GPU's properties");
  check(cudaDriverGetVersion(&driver), "reading the driver's version");
  check(cudaDeviceGetAttribute(&core_khz, cudaDevAttrClockRate, device), "reading the clock");
  check(cudaDeviceGetAttribute(&memory_khz, cudaDevAttrMemoryClockRate, device),
        "reading the clock");

  DeviceFacts facts;
  facts.kind = DeviceKind::kCuda;
  facts.name = gpu.name;
  facts.arch = fmt::format("sm_{}{}{}", gpu.major, gpu.minor, gpu.major >= 9 ? "a" : "");
  facts.driver = fmt::format("CUDA {}.{}", driver / 1000, driver % 1000 / 10);
  facts.cores = gpu.multiProcessorCount;
  facts.memory_bytes = static_cast<int64_t>(gpu.totalGlobalMem);
  facts.cache_bytes = gpu.l2CacheSize;
  facts.max_core_mhz = core_khz / 1e3;
  facts.max_memory_mhz = memory_khz / 1e3;
  facts.peak_flops =
      flops_per_cycle(gpu.major, gpu.minor) * gpu.multiProcessorCount * core_khz * 1e3;
  facts.peak_bytes_per_s = 2e3 * memory_khz * gpu.memoryBusWidth / 8;  // Two transfers a cycle.
  return facts;
}

}  // namespace podium::cuda
