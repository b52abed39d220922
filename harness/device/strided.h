// The layout in which an entry left an output.
#pragma once

#include <podium/numeric.h>

#include <cstddef>

namespace podium {

struct Strided {
  int rank = 0;
  int64_t element_bytes = 0;
  int64_t shape[PODIUM_MAX_RANK] = {};
  int64_t strides[PODIUM_MAX_RANK] = {};  // In elements.

  PODIUM_HD int64_t count() const {
    int64_t total = 1;
    for (int axis = 0; axis < rank; ++axis) total *= shape[axis];
    return total;
  }

  // Where the element with row-major number `index` lies.
  PODIUM_HD int64_t offset_of(int64_t index) const {
    int64_t offset = 0;
    for (int axis = rank - 1; axis >= 0; --axis) {
      offset += index % shape[axis] * strides[axis];
      index /= shape[axis];
    }
    return offset;
  }

  PODIUM_HD void gather_one(std::byte* to, const std::byte* from, int64_t index) const {
    const std::byte* source = from + offset_of(index) * element_bytes;
    for (int64_t i = 0; i < element_bytes; ++i) to[index * element_bytes + i] = source[i];
  }

  // True if this is row-major order with the axes permuted, so every element has a place of its own
  // inside the tensor. Strides come from the entry, and may be anything.
  bool is_permutation() const {
    for (int64_t covered = 1, total = count(); covered < total;) {
      int axis = 0;
      while (axis < rank && (shape[axis] == 1 || strides[axis] != covered)) ++axis;
      if (axis == rank) return false;
      covered *= shape[axis];
    }
    return true;
  }
};

}  // namespace podium
