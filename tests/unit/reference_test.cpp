#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>
#include <reference/matrix.h>
#include <reference/random.h>

#include <algorithm>

namespace {

using podium::bf16;
using podium::f16;

// Every finite value must survive a round trip, and every midpoint must go to the even neighbour.
template <class T>
void expect_round_to_nearest_even(uint16_t infinity) {
  for (uint16_t code = 0; code + 1 < infinity; ++code) {
    const float low = podium::bit_cast<T>(code),
                high = podium::bit_cast<T>(static_cast<uint16_t>(code + 1));
    const float middle = low + (high - low) / 2;
    ASSERT_LT(low, high);
    ASSERT_EQ(T(low).bits, code);
    ASSERT_EQ(T(-low).bits, code | 0x8000);
    ASSERT_EQ(T(std::nextafter(middle, low)).bits, code);
    ASSERT_EQ(T(std::nextafter(middle, high)).bits, code + 1);
    ASSERT_EQ(T(middle).bits, code + code % 2);
  }
  EXPECT_EQ(T(INFINITY).bits, infinity);
  EXPECT_TRUE(std::isnan(static_cast<float>(T(NAN))));
}

TEST(Numeric, Bf16RoundsToNearestEven) {
  expect_round_to_nearest_even<bf16>(0x7f80);
  EXPECT_EQ(bf16(1.0F).bits, 0x3f80);
}

TEST(Numeric, F16RoundsToNearestEven) {
  expect_round_to_nearest_even<f16>(0x7c00);
  EXPECT_EQ(f16(1.0F).bits, 0x3c00);
  EXPECT_EQ(f16(0x1p-24F).bits, 1);
  EXPECT_EQ(static_cast<float>(f16(65519.0F)), 65504);
  EXPECT_EQ(f16(65520.0F).bits, 0x7c00);
}

TEST(Random, IsPhilox4x32WithTenRounds) {
  EXPECT_EQ(ref::Random(0, 0, "").bits(0), 0x6627e8d5U);  // Random123's known answer for zeros.
}

TEST(Random, NormalValuesPassAKolmogorovSmirnovTest) {
  constexpr int kCount = 400'000;
  std::vector<double> values(kCount);
  const ref::Random random(1, 2, "x");
  for (int i = 0; i < kCount; ++i) values[i] = random.normal(i);
  std::ranges::sort(values);
  double gap = 0;
  for (int i = 0; i < kCount; ++i) {
    gap = std::max(gap, std::abs(std::erfc(-values[i] / std::sqrt(2.0)) / 2 - (i + 0.5) / kCount));
  }
  EXPECT_LT(gap, 1.63 / std::sqrt(kCount));  // The 1% level.
  EXPECT_GT(values.back(), 4);
}

RC_GTEST_PROP(Random, RaggedLengthsAreEvenlySpacedBetweenTheirEnds, (uint64_t key)) {
  const int count = *rc::gen::inRange(2, 40), longest = *rc::gen::inRange(64, 3000);
  std::vector<int32_t> lengths = ref::ragged_lengths({key, 0, "n"}, count, 64, longest);
  std::ranges::sort(lengths);
  for (int i = 0; i < count; ++i) {
    RC_ASSERT(std::abs(lengths[i] - (64 + (longest - 64.0) * i / (count - 1))) < 1);
  }
}

// Row- or column-major, and cut out of a larger matrix.
ref::Matrices random_view(std::vector<double>& storage, int64_t count, int64_t rows, int64_t cols) {
  const bool column_major = *rc::gen::arbitrary<bool>();
  const int64_t outer = column_major ? cols : rows, inner = column_major ? rows : cols;
  const int64_t margin = *rc::gen::element(0, 2);
  storage.resize(count * outer * (inner + margin));
  const ref::Random random(*rc::gen::arbitrary<uint64_t>(), 0, "");
  for (size_t i = 0; i < storage.size(); ++i) storage[i] = random.below(static_cast<int64_t>(i), 9);
  const auto view =
      ref::Matrices::dense(storage.data(), count, outer, inner + margin).col_range(margin, inner);
  return column_major ? view.transposed() : view;
}

RC_GTEST_PROP(Gemm, EqualsTheDefinitionInEveryLayout, ()) {
  const auto size = [] { return *rc::gen::inRange<int64_t>(1, 5); };
  const int64_t count = size(), m = size(), n = size(), k = size();
  std::vector<double> left, right, out;
  const ref::Matrices a = random_view(left, count, m, k), b = random_view(right, count, k, n);
  const ref::Matrices c = random_view(out, count, m, n);
  std::vector<double> expected = out;
  for (int64_t i = 0; i < count * m * n; ++i) {
    const int64_t matrix = i / (m * n), row = i / n % m, col = i % n;
    double& value = expected[&c(matrix, row, col) - out.data()];
    value *= 3;
    for (int64_t j = 0; j < k; ++j) value += 2 * a(matrix, row, j) * b(matrix, j, col);
  }
  ref::gemm(a, b, c, 2, 3);
  RC_ASSERT(out == expected);
}

}  // namespace
