// The judge's side of a CPU or a GPU: memory, the shared arena and the clock.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/device_facts.h"
#include "base/unique_fd.h"
#include "device/protocol.h"
#include "device/strided.h"

namespace podium {

using Buffer = std::shared_ptr<std::byte>;

// Device memory that a worker maps through `fd`.
struct Arena {
  Buffer memory;
  UniqueFd fd;
  size_t bytes = 0;
};

struct Range {
  size_t begin = 0, end = 0;
  size_t size() const { return end - begin; }
};

// Where an output's bytes lie in the arena, and where their sealed copy goes.
struct Seal {
  Range from;  // It starts at a multiple of kOutputAlignment.
  std::byte* to = nullptr;
};

// One call.
struct Window {
  uint32_t number = 0;
  std::byte* arena = nullptr;
  const std::byte* image = nullptr;  // The judge's picture of the arena as the call must find it.
  Range fresh;                       // Copied from the image before the gate opens.
  std::vector<Range> untouched;      // Compared with the image after the call.

  // If outputs may move, this is asked only once the worker is armed and has said where they are.
  std::function<std::vector<Seal>()> seals = [] { return std::vector<Seal>(); };
  bool outputs_may_move = false;

  // How long a GPU worker may take to enqueue before it is left running.
  double arming_patience_s = 0;
  // How long a GPU call may take before its worker is thawed.
  double frozen_patience_s = 0;
};

struct WindowResult {
  double window_us = 0;
  // These two show whether another context had the GPU. They are 0 on the CPU.
  double prologue_us = 0;
  double seal_us = 0;
  bool host_assisted = false;
  std::optional<size_t> first_changed;  // An arena offset in `untouched`.
};

// A worker that has been asked for one call, as the clock drives it.
class Peer {
 public:
  // kGone: it failed or ran out of time, and is dead.
  enum class Wait { kReached, kNotYet, kGone };
  static constexpr double kUntilTimeLimit = 1e9;

  virtual ~Peer() = default;
  virtual Wait wait_for(Stage stage, double seconds) = 0;
  virtual void freeze() = 0;
  virtual void thaw() = 0;
};

class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceFacts& facts() const = 0;
  virtual ClockFacts clock() const = 0;
  virtual std::string address() const = 0;   // "cpu" or "cuda:0", for the worker.
  virtual std::string identity() const = 0;  // The same in every process on this machine.
  virtual size_t free_bytes() const = 0;

  virtual Buffer allocate(size_t bytes) = 0;
  virtual Arena create_arena(size_t bytes) = 0;

  // Each of these returns when its work is done.
  virtual void fill(std::byte* to, uint8_t value, size_t bytes) = 0;
  virtual void copy(void* to, const void* from, size_t bytes) = 0;  // Either may be the host's.
  virtual void gather(std::byte* to, const std::byte* from, const Strided& layout) = 0;

  // Waits for a problem's work, and throws if the device is not healthy.
  virtual void synchronize() = 0;

  // Runs one call. Nothing is returned if the worker is gone.
  virtual std::optional<WindowResult> run_window(const Window& window, Peer& peer) = 0;
};

std::unique_ptr<Device> open_cpu();

// Throws a JudgeError that says why this GPU cannot be used, and what to do about it.
std::unique_ptr<Device> open_cuda(int index);

}  // namespace podium
