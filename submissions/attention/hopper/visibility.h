// Which keys a query sees, as index arithmetic that also compiles without CUDA.
#pragma once

#include <kit/host_device.h>

#include <cstdint>

namespace attention {

// [begin, end).
struct Range {
  int begin, end;

  KIT_HD bool empty() const { return begin >= end; }
};

// Query i sees the keys from i - left to i + right.
struct Band {
  int left, right;

  // `extent` is the larger of the query and key counts. A negative window is none.
  KIT_HD static Band of(bool causal, int window, int extent) {
    const int reach = window < 0 ? extent : kit::smaller(window, extent);
    return {reach, causal ? 0 : reach};
  }

  // The keys under `length` that at least one of these queries sees.
  KIT_HD Range seen_by_any(Range rows, int length) const {
    return {kit::larger(rows.begin - left, 0), kit::smaller(rows.end + right, length)};
  }

  // The keys under `length` that all of them see.
  KIT_HD Range seen_by_all(Range rows, int length) const {
    return {rows.end - 1 - left, kit::smaller(rows.begin + 1 + right, length)};
  }
};

// Of every 8 columns of an accumulator row, a lane holds 2: those from 2 * quad_lane. Bit i of the
// result says whether the i-th that it holds is in `columns`. Covers 128 columns.
KIT_HD uint32_t held_columns_in(Range columns, int quad_lane) {
  const auto held_before = [quad_lane](int column) {
    const int shifted = kit::smaller(kit::larger(column - 2 * quad_lane, 0), 128);
    const int count = (shifted >> 3) * 2 + kit::smaller(shifted & 7, 2);
    return static_cast<uint32_t>((uint64_t{1} << count) - 1);
  };
  return held_before(columns.end) & ~held_before(columns.begin);
}

}  // namespace attention
