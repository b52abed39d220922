// The judge's private copy of one case: inputs made here, and outputs checked here.
#pragma once

#include "judge/layout.h"
#include "judge/problem.h"
#include "judge/seeds.h"

namespace podium {

struct Checked {
  bool passed = false;
  bool sampled = false;
  double error = 0;
  double limit = 0;
  double milliseconds = 0;
  std::string message;
};

// Throws a JudgeError that gives the size needed, if a case cannot fit on the device.
// Otherwise returns that size: the judge's buffers and the arena.
size_t require_room(const Case& test, const Device& device);

class CaseData {
 public:
  // Makes the weights for `seed`. Inputs and outputs start poisoned.
  CaseData(const Problem& problem, const Case& test, Device& device, uint64_t seed);

  const Case& test() const { return test_; }
  const Layout& layout() const { return layout_; }

  // What the arena must hold when a call starts, at the same offsets.
  std::byte* image() const { return image_.get(); }

  // A buffer for the layout's range `outputs`, poisoned.
  Buffer new_outputs() const;
  std::byte* output_data(const Buffer& outputs, const Slot& slot) const;

  void make_inputs(const Settings& settings, uint64_t seed);

  // Checks outputs against the inputs that were made last. With a key, the problem may check only
  // the part that the key chooses.
  Checked check(const Buffer& outputs, const std::optional<Key>& sample);

  void solve(const PodiumSolver& solver, const Buffer& outputs);

  // A tensor's bytes, on the host.
  std::string read(const Slot& slot, const Buffer& outputs) const;

 private:
  template <class Step>
  void run_problem_code(const char* what, const Buffer& outputs, const Key& key, bool may_sample,
                        const Step& step);
  std::byte* data_of(const Slot& slot, const Buffer& outputs) const;

  const Problem& problem_;
  const Case& test_;
  Device& device_;
  Layout layout_;
  Buffer image_;
  Settings settings_;
};

}  // namespace podium
