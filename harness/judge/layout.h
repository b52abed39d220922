// Where a case's tensors lie in the arena:  control | weights | inputs | outputs.
// Every tensor has a guard band before and after it.
#pragma once

#include "device/device.h"
#include "model/spec.h"

namespace podium {

inline constexpr size_t kGuardBytes = 16 << 10, kTensorAlignment = 1024;

struct Slot {
  const CaseTensor* tensor = nullptr;
  Range data;
  Range guarded;  // The data with both its guard bands.

  PodiumTensor view(std::byte* start) const;  // Row-major, with its data at `start`.

  // "q[0, 3, 17, 2]", or "40 bytes past the end of q", for an arena offset inside `guarded`.
  std::string describe(size_t offset) const;
};

struct Layout {
  explicit Layout(const Case& test);

  std::vector<Slot> slots;  // In the spec's order.
  Range weights, inputs, outputs;

  size_t bytes() const { return outputs.end; }
  const Slot& slot_at(size_t offset) const;

  // All that a call must leave alone: everything between the outputs' data.
  std::vector<Range> untouched() const;
};

}  // namespace podium
