// The dual GEMM's inputs.
//
// The tolerance is absolute where one product is near zero, however large the other is, so sums
// that round often would fail honest fp32. The extended kinds therefore keep every term a multiple
// of 2^-16, which fp32 adds exactly up to 256, and keep c far below fp16's largest value.
#pragma once

#include <reference/random.h>

#include "reference.h"

namespace nvfp4 {

enum Values { kUpstream, kAllCodes, kWideScales };

// The e4m3 code nearest to a value in [0, 448], ties to even.
PODIUM_HD inline e4m3 nearest_e4m3(float value) {
  // Floats near 2^14 are 2^-9 apart, as e4m3's subnormals are, so this sum rounds for us.
  constexpr float kSubnormalGrid = 0x1p14F;
  constexpr uint32_t kExponentGap = (127U - 7U) << 23;
  if (value < 0x1p-6F) {
    return {static_cast<uint8_t>(podium::bit_cast<uint32_t>(value + kSubnormalGrid))};
  }
  const auto word = podium::bit_cast<uint32_t>(value);
  return {static_cast<uint8_t>((word - kExponentGap + 0x7ffffU + ((word >> 20) & 1U)) >> 20)};
}

inline void make_codes(const podium::Task& task, const std::string& name, Values values) {
  const auto codes = task.tensor<e2m1x2>(name);
  const ref::Random random(task, name);
  e2m1x2* pairs = codes.data;
  // GPU MODE draws bytes from 0 to 254 and clears the high exponent bit of both codes.
  const uint32_t radix = values == kUpstream ? 255 : 256, mask = values == kUpstream ? 0xbb : 0xff;
  ref::for_each(codes.size() / 4, [=] PODIUM_HD(int64_t word) {
    uint64_t fraction = random.bits(word);
    for (int64_t i = 4 * word; i < 4 * word + 4; ++i) {
      fraction = (fraction & 0xffffffffU) * radix;
      pairs[i].bits = static_cast<uint8_t>((fraction >> 32) & mask);
    }
  });
}

// Draws one operand's scales. With kWideScales, one column of scales is huge and another is tiny,
// and the operand it is multiplied with has them the other way round.
struct ScaleSource {
  ref::Random random;
  Values values;
  int64_t huge_column, tiny_column;

  PODIUM_HD e4m3 draw(int64_t index, int64_t column) const {
    constexpr uint32_t kOne = 0x38, kNan = 0x7f;
    if (values == kUpstream) return nearest_e4m3(random.uniform(index));
    if (values == kWideScales && column == huge_column) {
      return {static_cast<uint8_t>(kOne + random.below(index, kNan - kOne))};
    }
    if (values == kWideScales && column == tiny_column) {
      return {static_cast<uint8_t>(random.below(index, 2))};
    }
    return nearest_e4m3(0.0625F + 0.1875F * random.uniform(index));
  }
};

// Fills the blocked scales, padding included, and copies each real row's to the plain layout.
inline void make_scales(const podium::Task& task, const std::string& name,
                        const ScaleSource& source) {
  const auto plain = task.tensor<e4m3>(name), blocked = task.tensor<e4m3>(name + "_permuted");
  const int64_t rows = plain.shape[1], columns = plain.shape[2];
  const int64_t padded_rows = blocked.shape[1] * 128;
  ref::for_each(blocked.size(), [=] PODIUM_HD(int64_t index) {
    const int64_t j = index % columns, i = index / columns % padded_rows;
    const int64_t matrix = index / columns / padded_rows;
    const e4m3 scale = source.draw(index, j);
    blocked(matrix, i / 128, j / 4, i % 32, i % 128 / 32, j % 4) = scale;
    if (i < rows) plain(matrix, i, j) = scale;
  });
}

inline void make_inputs(const podium::Task& task) {
  if (task.param("k") % 256 != 0) throw std::invalid_argument("k must be a multiple of 256");
  const auto values =
      static_cast<Values>(task.choice("values", {"upstream", "all_codes", "wide_scales"}));
  const auto columns = static_cast<uint32_t>(task.param("k") / kScaleBlock);
  const ref::Random places(task, "wide columns");
  const int64_t huge_in_a = places.below(0, columns);
  const int64_t huge_in_b = (huge_in_a + 1 + places.below(1, columns - 1)) % columns;

  for (const std::string name : {"a", "b1", "b2"}) {
    make_codes(task, name, values);
    make_scales(task, "sf" + name,
                {ref::Random(task, "sf" + name), values, name == "a" ? huge_in_a : huge_in_b,
                 name == "a" ? huge_in_b : huge_in_a});
  }
}

}  // namespace nvfp4
