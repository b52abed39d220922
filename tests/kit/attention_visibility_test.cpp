#include <attention/hopper/visibility.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cstdlib>
#include <limits>

namespace {

using attention::Band;
using attention::Range;

// A mask as the problem states it, and some queries under the length.
struct Sample {
  int extent = *rc::gen::inRange(1, 300);
  int length = *rc::gen::inRange(1, extent + 1);
  bool causal = *rc::gen::arbitrary<bool>();
  int window = *rc::gen::oneOf(rc::gen::element(-1, std::numeric_limits<int>::max()),
                               rc::gen::inRange(0, 320));
  int first_row = *rc::gen::inRange(0, length);
  Range rows{first_row, *rc::gen::inRange(first_row + 1, length + 1)};

  Band band() const { return Band::of(causal, window, extent); }

  int rows_seeing(int key) const {
    int count = 0;
    for (int row = rows.begin; row < rows.end; ++row) {
      count +=
          key < length && (!causal || key <= row) && (window < 0 || std::abs(row - key) <= window);
    }
    return count;
  }
};

bool holds(Range range, int index) { return range.begin <= index && index < range.end; }

RC_GTEST_PROP(Band, SeenByAnyIsExactlyTheKeysThatSomeRowSees, ()) {
  const Sample sample;
  const Range keys = sample.band().seen_by_any(sample.rows, sample.length);
  RC_ASSERT(keys.begin >= 0 && !keys.empty());
  for (int key = 0; key < 2 * sample.extent; ++key) {
    RC_ASSERT(holds(keys, key) == (sample.rows_seeing(key) > 0));
  }
}

RC_GTEST_PROP(Band, SeenByAllIsExactlyTheKeysThatEveryRowSees, ()) {
  const Sample sample;
  const Range keys = sample.band().seen_by_all(sample.rows, sample.length);
  for (int key = 0; key < 2 * sample.extent; ++key) {
    RC_ASSERT(holds(keys, key) == (sample.rows_seeing(key) == sample.rows.end - sample.rows.begin));
  }
}

TEST(HeldColumns, AgreeWithTheAccumulatorLayoutOnEveryRange) {
  for (int begin = -10; begin < 140; ++begin) {
    for (int end = -10; end < 140; ++end) {
      for (int quad_lane = 0; quad_lane < 4; ++quad_lane) {
        uint32_t expected = 0;
        for (int i = 0; i < 32; ++i) {
          if (holds({begin, end}, i / 2 * 8 + 2 * quad_lane + i % 2)) expected |= 1U << i;
        }
        ASSERT_EQ(attention::held_columns_in({begin, end}, quad_lane), expected)
            << "columns [" << begin << ", " << end << "), lane " << quad_lane;
      }
    }
  }
}

}  // namespace
