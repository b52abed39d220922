// Element types, with conversions that give the same bits on the CPU and the GPU.
#pragma once

#include <podium/abi.h>

#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define PODIUM_HD __host__ __device__
#else
#define PODIUM_HD
#endif

struct __half;
struct __nv_bfloat16;

namespace podium {

template <class To, class From>
PODIUM_HD To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From), "bit_cast needs two types of one size");
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// bfloat16. Rounds to nearest, ties to even.
struct bf16 {
  uint16_t bits;

  bf16() = default;
  PODIUM_HD explicit bf16(float value) {
    const auto word = bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffffU) > 0x7f800000U;
    bits = is_nan ? 0x7fff : static_cast<uint16_t>((word + 0x7fffU + ((word >> 16) & 1U)) >> 16);
  }
  PODIUM_HD operator float() const { return bit_cast<float>(static_cast<uint32_t>(bits) << 16); }
};

// IEEE binary16. Rounds to nearest, ties to even.
struct f16 {
  uint16_t bits;

  f16() = default;
  PODIUM_HD explicit f16(float value) {
    constexpr uint32_t kSmallestNormal = 0x38800000U, kFirstOverflow = 0x477ff000U;
    const auto word = bit_cast<uint32_t>(value);
    const uint32_t size = word & 0x7fffffffU;
    uint32_t code = 0x7c00U;
    if (size > 0x7f800000U) {
      code = 0x7e00U;
    } else if (size < kSmallestNormal) {
      // Floats near 0.5 are 2^-24 apart, as binary16's subnormals are, so this sum rounds for us.
      code = bit_cast<uint32_t>(bit_cast<float>(size) + 0.5F) - 0x3f000000U;
    } else if (size < kFirstOverflow) {
      code = (size - kExponentGap + 0xfffU + ((size >> 13) & 1U)) >> 13;
    }
    bits = static_cast<uint16_t>(((word >> 16) & 0x8000U) | code);
  }
  PODIUM_HD operator float() const {
    const uint32_t code = bits & 0x7fffU;
    float size = static_cast<float>(code) * 0x1p-24F;
    if (code >= 0x7c00U) {
      size = bit_cast<float>(0x7f800000U | (code << 13));
    } else if (code >= 0x0400U) {
      size = bit_cast<float>((code << 13) + kExponentGap);
    }
    return (bits & 0x8000U) != 0 ? -size : size;
  }

 private:
  static constexpr uint32_t kExponentGap = (127U - 15U) << 23;
};

// The 8-bit float with 4 exponent bits, no infinity, and NaN at 0x7f and 0xff.
struct e4m3 {
  uint8_t bits;

  PODIUM_HD operator float() const {
    const uint32_t code = bits & 0x7fU;
    float size = static_cast<float>(code) * 0x1p-9F;
    if (code == 0x7fU) {
      size = bit_cast<float>(0x7fc00000U);
    } else if (code >= 8) {
      size = bit_cast<float>((code << 20) + ((127U - 7U) << 23));
    }
    return (bits & 0x80U) != 0 ? -size : size;
  }
};

// Two 4-bit floats, each one of +-{0, 0.5, 1, 1.5, 2, 3, 4, 6}. Element 0 is in the low bits.
struct e2m1x2 {
  uint8_t bits;

  PODIUM_HD float operator[](int which) const {
    const uint32_t nibble = static_cast<uint32_t>(bits) >> (4 * which), code = nibble & 7U;
    const float size =
        code < 2 ? 0.5F * static_cast<float>(code) : bit_cast<float>((code << 22) + (126U << 23));
    return (nibble & 8U) != 0 ? -size : size;
  }
};

// The PodiumDtype of a C++ type, or -1.
template <class T>
inline constexpr int kDtypeOf = -1;
// clang-format off
template <> inline constexpr int kDtypeOf<double> = PODIUM_F64;
template <> inline constexpr int kDtypeOf<float> = PODIUM_F32;
template <> inline constexpr int kDtypeOf<f16> = PODIUM_F16;
template <> inline constexpr int kDtypeOf<__half> = PODIUM_F16;
template <> inline constexpr int kDtypeOf<bf16> = PODIUM_BF16;
template <> inline constexpr int kDtypeOf<__nv_bfloat16> = PODIUM_BF16;
template <> inline constexpr int kDtypeOf<int64_t> = PODIUM_I64;
template <> inline constexpr int kDtypeOf<int32_t> = PODIUM_I32;
template <> inline constexpr int kDtypeOf<uint8_t> = PODIUM_U8;
template <> inline constexpr int kDtypeOf<e4m3> = PODIUM_E4M3;
template <> inline constexpr int kDtypeOf<e2m1x2> = PODIUM_E2M1X2;
// clang-format on

struct DtypeFacts {
  const char* name;  // As a spec writes it.
  int bytes;
};

// Indexed by PodiumDtype.
inline constexpr DtypeFacts kDtypes[] = {{"f64", 8},  {"f32", 4},  {"f16", 2},
                                         {"bf16", 2}, {"i64", 8},  {"i32", 4},
                                         {"u8", 1},   {"e4m3", 1}, {"e2m1x2", 1}};

}  // namespace podium
