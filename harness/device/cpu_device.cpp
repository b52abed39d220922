// The CPU device: both the judge's side and the worker's.
#include <emmintrin.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/utsname.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>

#include "base/error.h"
#include "base/parallel.h"
#include "base/stopwatch.h"
#include "base/text.h"
#include "device/device.h"
#include "device/port.h"

namespace podium {
namespace {

constexpr size_t kCacheLineBytes = 64;

Buffer map_memory(size_t bytes, int flags, int fd) {
  bytes = std::max<size_t>(bytes, 1);
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
  if (data == MAP_FAILED) throw JudgeError("cannot map {}: {}", byte_size(bytes), errno_text());
  return {static_cast<std::byte*>(data), [bytes](std::byte* start) { munmap(start, bytes); }};
}

std::atomic_ref<uint32_t> gate_of(std::byte* arena) {
  return std::atomic_ref(*reinterpret_cast<uint32_t*>(arena + kGateOffset));
}

// The value after "key :" in a file under /proc.
std::string proc_value(const char* file, const std::string& key) {
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) {
    if (line.starts_with(key)) return join(split(line.substr(line.find(':') + 1), " \t"), " ");
  }
  return "";
}

size_t meminfo_bytes(const std::string& key) {
  return std::strtoull(proc_value("/proc/meminfo", key).c_str(), nullptr, 10) << 10;
}

void evict(const std::byte* arena, Range range) {
  for (size_t at = range.begin; at < range.end; at += kCacheLineBytes) _mm_clflush(arena + at);
  _mm_mfence();
}

std::optional<size_t> first_change(const Window& window) {
  for (const Range range : window.untouched) {
    const std::byte *found = window.arena + range.begin, *expected = window.image + range.begin;
    if (std::memcmp(found, expected, range.size()) == 0) continue;
    return std::mismatch(found, found + range.size() - 1, expected).first - window.arena;
  }
  return std::nullopt;
}

class CpuDevice final : public Device {
 public:
  CpuDevice() {
    utsname system{};
    uname(&system);
    facts_.name = proc_value("/proc/cpuinfo", "model name");
    facts_.arch = system.machine;
    facts_.driver = system.release;
    facts_.cores = usable_cores();
    facts_.memory_bytes = static_cast<int64_t>(meminfo_bytes("MemTotal"));
  }

  const DeviceFacts& facts() const override { return facts_; }
  ClockFacts clock() const override { return {"cpu-freeze-1", 50, 100}; }
  std::string address() const override { return "cpu"; }
  std::string identity() const override { return "cpu"; }
  size_t free_bytes() const override { return meminfo_bytes("MemAvailable"); }

  Buffer allocate(size_t bytes) override {
    return map_memory(bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  }

  Arena create_arena(size_t bytes) override {
    // Sealed, so that a worker cannot shrink it under the judge.
    UniqueFd fd(memfd_create("podium-arena", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (!fd || ftruncate(fd.get(), static_cast<off_t>(bytes)) != 0 ||
        fcntl(fd.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
      throw JudgeError("cannot make an arena of {}: {}", byte_size(bytes), errno_text());
    }
    Buffer memory = map_memory(bytes, MAP_SHARED, fd.get());
    return {std::move(memory), std::move(fd), bytes};
  }

  void fill(std::byte* to, uint8_t value, size_t bytes) override { std::memset(to, value, bytes); }
  void copy(void* to, const void* from, size_t bytes) override { std::memcpy(to, from, bytes); }

  void gather(std::byte* to, const std::byte* from, const Strided& layout) override {
    for (int64_t i = 0, count = layout.count(); i < count; ++i) layout.gather_one(to, from, i);
  }

  void synchronize() override {}

  std::optional<WindowResult> run_window(const Window& window, Peer& peer) override {
    if (peer.wait_for(Stage::kArmed, Peer::kUntilTimeLimit) == Peer::Wait::kGone) return {};
    peer.freeze();
    copy(window.arena + window.fresh.begin, window.image + window.fresh.begin, window.fresh.size());
    evict(window.arena, {kControlBytes, window.fresh.end});
    gate_of(window.arena).store(window.number);

    WindowResult result;
    const Stopwatch watch;
    peer.thaw();
    if (peer.wait_for(Stage::kFinished, Peer::kUntilTimeLimit) == Peer::Wait::kGone) return {};
    peer.freeze();
    result.window_us = watch.microseconds();

    for (const Seal& seal : window.seals()) {
      copy(seal.to, window.arena + seal.from.begin, seal.from.size());
    }
    result.first_changed = first_change(window);
    peer.thaw();
    return result;
  }

 private:
  DeviceFacts facts_;
};

class CpuPort final : public Port {
 public:
  CpuPort(int arena_fd, size_t bytes)
      : arena_(map_memory(bytes, MAP_SHARED | MAP_POPULATE, arena_fd)) {}

  std::byte* arena() const override { return arena_.get(); }
  void drain() override {}

  float run_call(uint32_t number, bool, const std::function<void()>& work,
                 const std::function<void()>& armed) override {
    armed();
    while (gate_of(arena()).load() != number) sched_yield();
    const Stopwatch watch;
    work();
    return static_cast<float>(watch.microseconds());
  }

 private:
  Buffer arena_;
};

}  // namespace

std::unique_ptr<Device> open_cpu() { return std::make_unique<CpuDevice>(); }

std::unique_ptr<Port> open_cpu_port(int arena_fd, size_t arena_bytes) {
  return std::make_unique<CpuPort>(arena_fd, arena_bytes);
}

}  // namespace podium
