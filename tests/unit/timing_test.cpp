#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>
#include <random>

#include "judge/samples.h"
#include "judge/seeds.h"
#include "model/statistics.h"

namespace podium {
namespace {

std::vector<double> one_to(size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1);
  return values;
}

TEST(Statistics, TheIntervalUsesTheSignTestsRanks) {
  // From the binomial distribution: at 95%, ranks 6 and 15 of 20, and 40 and 61 of 100.
  const Interval twenty = median_interval(one_to(20)), hundred = median_interval(one_to(100));
  EXPECT_THAT((std::array{twenty.low, twenty.median, twenty.high}),
              testing::ElementsAre(6, 10.5, 15));
  EXPECT_THAT((std::array{hundred.low, hundred.high}), testing::ElementsAre(40, 61));
}

TEST(Statistics, TheIntervalHoldsTheMedianOfASkewedSource95TimesIn100) {
  std::mt19937 generator(1);
  std::lognormal_distribution<double> source(0, 1);  // Its median is 1.
  for (const size_t count : {6, 11, 50, 300}) {
    int held = 0;
    for (int trial = 0; trial < 2000; ++trial) {
      std::vector<double> samples(count);
      for (double& sample : samples) sample = source(generator);
      const Interval interval = median_interval(samples);
      held += interval.low <= 1 && 1 <= interval.high ? 1 : 0;
    }
    EXPECT_GE(held, 1880) << count;
    EXPECT_LE(held, 1990) << count;
  }
}

RC_GTEST_PROP(Statistics, HalfTheSamplesLieOnEachSideOfTheMedian, ()) {
  const auto whole = *rc::gen::nonEmpty<std::vector<int>>();
  const std::vector<double> samples(whole.begin(), whole.end());
  const Interval interval = median_interval(samples);
  const auto count = [&](auto holds) {
    return 2 * static_cast<size_t>(std::ranges::count_if(samples, holds));
  };
  RC_ASSERT(interval.low <= interval.median && interval.median <= interval.high);
  RC_ASSERT(count([&](double x) { return x < interval.median; }) <= samples.size());
  RC_ASSERT(count([&](double x) { return x > interval.median; }) <= samples.size());
}

TEST(Statistics, TheScoreIsAGeometricMean) { EXPECT_NEAR(geometric_mean({1, 10, 100}), 10, 1e-12); }

TEST(StoppingRule, SaysWhyItStops) {
  const StoppingRule rule;
  EXPECT_EQ(rule.decide(std::vector<double>(5, 100), 60), std::nullopt);
  EXPECT_EQ(rule.decide(std::vector<double>(19, 100), 0), std::nullopt);
  EXPECT_EQ(rule.decide(std::vector<double>(20, 100), 0), Stop::kPrecise);
  EXPECT_EQ(rule.decide(one_to(20), 0), std::nullopt);
  EXPECT_EQ(rule.decide(one_to(20), 1), Stop::kTimeBudget);
  EXPECT_EQ(rule.decide(one_to(1000), 0), Stop::kSampleLimit);
}

TEST(TimeBounds, LeaveRoomForFasterUnitsAndForTheCache) {
  DeviceFacts device;
  EXPECT_EQ(time_bounds(1e9, 1e9, 4, device).floor_us, 0);
  device.peak_flops = 1e15, device.peak_bytes_per_s = 1e12, device.cache_bytes = 50'000'000;
  EXPECT_DOUBLE_EQ(time_bounds(1e12, 0, 4, device).roofline_us, 1000);
  EXPECT_DOUBLE_EQ(time_bounds(1e12, 0, 4, device).floor_us, 250);
  EXPECT_DOUBLE_EQ(time_bounds(0, 80e6, 4, device).floor_us, 30);
}

WindowResult window(double window_us, double prologue_us = 120, double seal_us = 10) {
  return {window_us, prologue_us, seal_us, false, std::nullopt};
}

TEST(Samples, ALongPrologueOrSealVoidsASampleEvenIfItCameFirst) {
  Samples samples(290);
  samples.add(window(291, 120 + 290));
  samples.add(window(300));
  samples.add(window(292, 120, 2100));
  EXPECT_THAT(samples.valid_us(), testing::ElementsAre(10));
  EXPECT_EQ(samples.summary().void_samples, 2);
}

TEST(Samples, OneVoidSampleInTwentyIsAllowed) {
  Samples samples(290);
  samples.add(window(300, 500));
  for (int i = 0; i < 18; ++i) samples.add(window(300));
  EXPECT_TRUE(samples.too_many_void());
  samples.add(window(300));
  EXPECT_FALSE(samples.too_many_void());
}

TEST(Samples, AHostAssistedCallCostsAtLeastTheNullWindow) {
  WindowResult assisted = window(300);
  assisted.host_assisted = true;
  EXPECT_EQ(Samples(290).time_of(assisted), 290);
  assisted.window_us = 1290;
  EXPECT_EQ(Samples(290).time_of(assisted), 1000);
}

RC_GTEST_PROP(Seeds, ASecretCallKeepsTheWeightsAndChangesTheInputs, (uint64_t seed)) {
  const uint64_t secret = SecretDraws("case").seed_beside(seed);
  RC_ASSERT(weight_key("case", secret) == weight_key("case", seed));
  RC_ASSERT(input_key("case", secret) != input_key("case", seed));
  RC_ASSERT(secret != SecretDraws("case").seed_beside(seed));
}

}  // namespace
}  // namespace podium
