// Turns a case's windows into times. It sees only numbers.
#pragma once

#include <vector>

#include "device/device.h"
#include "model/report.h"

namespace podium {

class Samples {
 public:
  static constexpr double kMostVoidShare = 0.05;
  // Half of what it costs to switch to another context and back on an H100.
  static constexpr double kDisturbanceUs = 150;

  explicit Samples(double null_us) : null_us_(null_us) {}

  // A call that is not scored still shows how long the judge's own steps take.
  void observe(const WindowResult& window);
  void add(const WindowResult& window);

  // The window less the null window; for a host-assisted call, at least the null window.
  double time_of(const WindowResult& window) const;

  std::vector<double> valid_us() const;
  size_t count() const { return scored_.size(); }
  bool too_many_void() const;

  // With no valid sample, the void ones are reported.
  Timing summary() const;

 private:
  // A prologue or seal that ran long means that another context had the GPU meanwhile.
  bool is_void(const WindowResult& window) const;

  double null_us_;
  double shortest_prologue_us_ = 1e300, shortest_seal_us_ = 1e300;
  std::vector<WindowResult> scored_;
};

}  // namespace podium
