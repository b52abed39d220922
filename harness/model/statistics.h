// Medians, their intervals, and when to stop sampling. These see only numbers.
#pragma once

#include <optional>
#include <vector>

#include "base/device_facts.h"

namespace podium {

struct Interval {
  double median = 0;
  double low = 0;
  double high = 0;
};

// The median, with the order statistics that hold the true median at least 95% of the time,
// whatever the distribution. Fewer than six samples give their whole range. Needs one sample.
Interval median_interval(std::vector<double> samples);

double to_nanosecond(double us);

double geometric_mean(const std::vector<double>& values);

enum class Stop { kPrecise, kTimeBudget, kSampleLimit };

const char* to_string(Stop stop);

struct StoppingRule {
  size_t least_samples = 6;
  size_t least_precise_samples = 20;
  size_t most_samples = 1000;
  double relative_width = 0.01;
  double absolute_width_us = 0.5;
  double budget_s = 1;

  // Why sampling may stop now, if it may.
  std::optional<Stop> decide(const std::vector<double>& samples_us, double elapsed_s) const;
};

// What the device's peaks say about a case. Both are 0 where the peaks are unknown.
struct TimeBounds {
  double roofline_us = 0;  // Dense 16-bit peak and full memory bandwidth.
  double floor_us = 0;     // No legal method is faster.
};

TimeBounds time_bounds(double flops, double bytes, double peak_factor, const DeviceFacts& device);

}  // namespace podium
