#include "model/statistics.h"

#include <algorithm>
#include <cmath>

namespace podium {
namespace {

// The largest k for which P(Binomial(n, 1/2) <= k) <= 2.5%, or 0.
size_t lower_rank(size_t count) {
  const auto n = static_cast<double>(count);
  double log_term = -n * std::log(2.0), tail = std::exp(log_term);
  for (size_t rank = 0;; ++rank) {
    const auto k = static_cast<double>(rank);
    log_term += std::log((n - k) / (k + 1));
    tail += std::exp(log_term);
    if (tail > 0.025) return rank;
  }
}

}  // namespace

Interval median_interval(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t count = samples.size(), rank = lower_rank(count);
  return {(samples[(count - 1) / 2] + samples[count / 2]) / 2, samples[rank],
          samples[count - 1 - rank]};
}

double to_nanosecond(double us) { return std::round(us * 1e3) / 1e3; }

double geometric_mean(const std::vector<double>& values) {
  double sum = 0;
  for (const double value : values) sum += std::log(value);
  return std::exp(sum / static_cast<double>(values.size()));
}

const char* to_string(Stop stop) {
  constexpr const char* kNames[] = {"precise", "time_budget", "sample_limit"};
  return kNames[static_cast<int>(stop)];
}

std::optional<Stop> StoppingRule::decide(const std::vector<double>& samples_us,
                                         double elapsed_s) const {
  if (samples_us.size() < least_samples) return std::nullopt;
  if (samples_us.size() >= least_precise_samples) {
    const Interval time = median_interval(samples_us);
    if (time.high - time.low <= std::max(relative_width * time.median, absolute_width_us)) {
      return Stop::kPrecise;
    }
  }
  if (samples_us.size() >= most_samples) return Stop::kSampleLimit;
  if (elapsed_s >= budget_s) return Stop::kTimeBudget;
  return std::nullopt;
}

TimeBounds time_bounds(double flops, double bytes, double peak_factor, const DeviceFacts& device) {
  const auto microseconds = [](double amount, double rate) {
    return rate > 0 ? 1e6 * amount / rate : 0;
  };
  const double compute_us = microseconds(flops, device.peak_flops);
  // Outputs may still be in the cache when the call ends, so that much never reaches memory.
  const double uncached_bytes = std::max(0.0, bytes - static_cast<double>(device.cache_bytes));
  return {
      std::max(compute_us, microseconds(bytes, device.peak_bytes_per_s)),
      std::max(compute_us / peak_factor, microseconds(uncached_bytes, device.peak_bytes_per_s))};
}

}  // namespace podium
