#include "judge/samples.h"

#include <algorithm>

namespace podium {
namespace {

constexpr double kJitter = 0.1;  // Of a long copy's own time.

}  // namespace

void Samples::observe(const WindowResult& window) {
  shortest_prologue_us_ = std::min(shortest_prologue_us_, window.prologue_us);
  shortest_seal_us_ = std::min(shortest_seal_us_, window.seal_us);
}

void Samples::add(const WindowResult& window) {
  observe(window);
  scored_.push_back(window);
}

double Samples::time_of(const WindowResult& window) const {
  return to_nanosecond(std::max(window.window_us - null_us_, window.host_assisted ? null_us_ : 0));
}

bool Samples::is_void(const WindowResult& window) const {
  const auto ran_long = [](double found_us, double shortest_us) {
    return found_us > shortest_us * (1 + kJitter) + kDisturbanceUs;
  };
  return ran_long(window.prologue_us, shortest_prologue_us_) ||
         ran_long(window.seal_us, shortest_seal_us_);
}

std::vector<double> Samples::valid_us() const {
  std::vector<double> times;
  for (const WindowResult& window : scored_) {
    if (!is_void(window)) times.push_back(time_of(window));
  }
  return times;
}

bool Samples::too_many_void() const {
  return static_cast<double>(count() - valid_us().size()) >
         kMostVoidShare * static_cast<double>(count());
}

Timing Samples::summary() const {
  Timing timing;
  timing.samples_us = valid_us();
  timing.void_samples = static_cast<int>(count() - timing.samples_us.size());
  const bool all_void = timing.samples_us.empty();
  for (const WindowResult& window : scored_) {
    if (all_void) timing.samples_us.push_back(time_of(window));
    timing.host_assisted_samples += window.host_assisted ? 1 : 0;
  }
  timing.host_assisted = 2 * static_cast<size_t>(timing.host_assisted_samples) >= count();
  timing.null_us = to_nanosecond(null_us_);
  return timing;
}

}  // namespace podium
