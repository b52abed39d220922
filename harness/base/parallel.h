#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace podium {

// The hardware threads that this process may use.
inline int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

// Runs body(i) for i in [0, count) on one thread a core. Waits for all, then rethrows a failure.
template <class Body>
void parallel_for(size_t count, const Body& body) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> threads(std::min<size_t>(count, usable_cores()));
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [&] {
      for (size_t i = next++; i < count; i = next++) body(i);
    });
  }
  for (auto& thread : threads) thread.wait();
  for (auto& thread : threads) thread.get();
}

}  // namespace podium
