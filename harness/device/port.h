// The worker's side of a device: the mapped arena, and the gate and done words around one call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace podium {

class Port {
 public:
  virtual ~Port() = default;

  virtual std::byte* arena() const = 0;

  // Runs `work` between the gate and done. `armed` is called once only the gate is awaited. With
  // `measure`, returns the worker's own microseconds, which lengthens the window a little. Throws
  // if the device faulted.
  virtual float run_call(uint32_t number, bool measure, const std::function<void()>& work,
                         const std::function<void()>& armed) = 0;

  // Waits for work that set-up started, and throws if it faulted.
  virtual void drain() = 0;
};

std::unique_ptr<Port> open_cpu_port(int arena_fd, size_t arena_bytes);
std::unique_ptr<Port> open_cuda_port(int index, int arena_fd, size_t arena_bytes);

}  // namespace podium
