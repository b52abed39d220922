#include "model/spec.h"

#include <podium/numeric.h>

#include <algorithm>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace podium {

size_t CaseTensor::element_bytes() const { return kDtypes[dtype].bytes; }

size_t CaseTensor::bytes() const {
  size_t total = element_bytes();
  for (const int64_t size : shape) total *= size;
  return total;
}

std::vector<int64_t> CaseTensor::row_major_strides() const {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return strides;
}

bool Case::runs_on(DeviceKind kind) const { return std::ranges::count(devices, kind) > 0; }

const Case& Spec::find_case(const std::string& case_name) const {
  std::vector<std::string> known;
  for (const Case& candidate : cases) {
    if (candidate.name == case_name) return candidate;
    known.push_back(candidate.name);
  }
  throw UsageError("{} has no case named '{}'; {}", name, case_name, suggest(case_name, known));
}

std::string Spec::board_hash(DeviceKind kind) const {
  Hasher hasher;
  const auto add_numbers = [&](NamedNumbers numbers) {
    std::ranges::sort(numbers);
    for (const auto& [key, value] : numbers) hasher.add(key).add(bit_cast<uint64_t>(value));
  };
  hasher.add(version);
  add_numbers(tolerances);
  for (const Case& test : cases) {
    if (!test.ranked || !test.runs_on(kind)) continue;
    hasher.add(test.name);
    add_numbers(test.params);
    for (const auto& [key, value] : test.inputs) hasher.add(key).add(value);
    for (const CaseTensor& tensor : test.tensors) {
      hasher.add(tensor.name).add(tensor.role).add(tensor.dtype);
      for (const int64_t size : tensor.shape) hasher.add(size);
    }
  }
  return hasher.hex().substr(0, 16);
}

const char* to_string(PodiumRole role) {
  return role == PODIUM_INPUT ? "input" : role == PODIUM_WEIGHT ? "weight" : "output";
}

const char* to_string(PodiumDtype dtype) { return kDtypes[dtype].name; }

}  // namespace podium
