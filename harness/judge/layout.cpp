#include "judge/layout.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace podium {

PodiumTensor Slot::view(std::byte* start) const {
  PodiumTensor result{};
  result.name = tensor->name.c_str();
  result.data = start;
  result.dtype = tensor->dtype;
  result.role = tensor->role;
  result.rank = static_cast<int32_t>(tensor->shape.size());
  std::ranges::copy(tensor->shape, result.shape);
  std::ranges::copy(tensor->row_major_strides(), result.strides);
  return result;
}

std::string Slot::describe(size_t offset) const {
  if (offset < data.begin) {
    return fmt::format("memory {} bytes before the start of {}", data.begin - offset, tensor->name);
  }
  if (offset >= data.end) {
    return fmt::format("memory {} bytes past the end of {}", offset - data.end, tensor->name);
  }
  auto element = static_cast<int64_t>((offset - data.begin) / tensor->element_bytes());
  std::vector<std::string> index;
  for (const int64_t stride : tensor->row_major_strides()) {
    index.push_back(std::to_string(element / stride));
    element %= stride;
  }
  return fmt::format("{}[{}]", tensor->name, join(index, ", "));
}

Layout::Layout(const Case& test) : slots(test.tensors.size()) {
  size_t end = kControlBytes;
  const auto place_all = [&](PodiumRole role) {
    const size_t begin = end;
    for (size_t i = 0; i < slots.size(); ++i) {
      const CaseTensor& tensor = test.tensors[i];
      if (tensor.role != role) continue;
      const Range data{end + kGuardBytes, end + kGuardBytes + tensor.bytes()};
      const size_t aligned =
          (data.end + kTensorAlignment - 1) / kTensorAlignment * kTensorAlignment;
      slots[i] = {&tensor, data, {end, aligned + kGuardBytes}};
      end = slots[i].guarded.end;
    }
    return Range{begin, end};
  };
  weights = place_all(PODIUM_WEIGHT);
  inputs = place_all(PODIUM_INPUT);
  outputs = place_all(PODIUM_OUTPUT);
}

std::vector<Range> Layout::untouched() const {
  std::vector<Range> ranges = {{weights.begin, bytes()}};
  for (const Slot& slot : slots) {
    if (slot.tensor->role != PODIUM_OUTPUT) continue;
    ranges.back().end = slot.data.begin;
    ranges.push_back({slot.data.end, bytes()});
  }
  return ranges;
}

const Slot& Layout::slot_at(size_t offset) const {
  for (const Slot& slot : slots) {
    if (offset >= slot.guarded.begin && offset < slot.guarded.end) return slot;
  }
  throw JudgeError("offset {} lies in no tensor", offset);
}

}  // namespace podium
