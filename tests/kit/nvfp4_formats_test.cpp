// The SDK's e2m1 and e4m3 types give every code the value that its format defines.
#include <gtest/gtest.h>
#include <podium/numeric.h>

#include <cmath>

namespace {

TEST(Nvfp4Formats, EveryE2m1PairHoldsThePublishedValuesLowNibbleFirst) {
  constexpr float kSizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
  for (int bits = 0; bits < 256; ++bits) {
    for (const int which : {0, 1}) {
      const int code = which == 0 ? bits % 16 : bits / 16;
      const float value = podium::e2m1x2{static_cast<uint8_t>(bits)}[which];
      EXPECT_EQ(std::fabs(value), kSizes[code % 8]) << bits;
      EXPECT_EQ(std::signbit(value), code >= 8) << bits;
    }
  }
}

TEST(Nvfp4Formats, EveryE4m3CodeHasBiasSevenSubnormalsAndOneNanASign) {
  for (int bits = 0; bits < 256; ++bits) {
    const int exponent = bits / 8 % 16, fraction = bits % 8;
    const float value = podium::e4m3{static_cast<uint8_t>(bits)};
    if (exponent == 15 && fraction == 7) {
      EXPECT_TRUE(std::isnan(value)) << bits;
      continue;
    }
    const double size = exponent == 0 ? std::ldexp(fraction / 8.0, -6)
                                      : std::ldexp(1 + fraction / 8.0, exponent - 7);
    EXPECT_EQ(std::fabs(value), size) << bits;
    EXPECT_EQ(std::signbit(value), bits >= 128) << bits;
  }
}

}  // namespace
