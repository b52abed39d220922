#pragma once

#include <cstdint>
#include <string>

namespace podium {

enum class DeviceKind { kCpu, kCuda };

inline const char* to_string(DeviceKind kind) { return kind == DeviceKind::kCpu ? "cpu" : "cuda"; }

// What a report says about the device. Unknown figures are 0.
struct DeviceFacts {
  DeviceKind kind = DeviceKind::kCpu;
  std::string name;
  std::string arch;    // The compile target, such as "sm_90a".
  std::string driver;  // The CUDA version that the driver supports, or the Linux release.
  int64_t cores = 0;   // Multiprocessors or hardware threads.
  int64_t memory_bytes = 0;
  int64_t cache_bytes = 0;
  double max_core_mhz = 0;
  double max_memory_mhz = 0;
  double peak_flops = 0;  // Dense 16-bit products at the highest clock.
  double peak_bytes_per_s = 0;
};

// How a device's clock works. Boards never mix methods.
struct ClockFacts {
  std::string method;
  double precision_us = 0;
  double cheat_bound_us = 0;  // The most that a dishonest entry is expected to hide.
};

}  // namespace podium
