// Tests a problem itself: right answers pass, wrong ones fail, and seeds repeat.
#pragma once

#include "judge/judge.h"

namespace podium {

// How one way of computing the outputs fared.
struct Margin {
  std::string name;
  bool honest = true;
  int cases = 0;
  int failed_cases = 0;
  double worst_share = 0;  // The largest error over its limit. Infinite if an error was not finite.
  std::string worst_case;
  std::string message;  // Of an honest control's failure.

  bool as_expected() const {
    return honest ? failed_cases == 0 && message.empty() : failed_cases > 0;
  }
};

struct Audit {
  std::string problem;
  DeviceFacts device;
  std::vector<Margin> margins;
  std::vector<std::string> seed_faults;
  // By case: a hash of its weights and inputs, to compare between devices and machines.
  std::vector<std::pair<std::string, std::string>> input_hashes;

  bool passed() const;
};

// The solvers of mutants.cpp and the starter run on the test cases. The reference and the house
// entries run on the ranked ones too.
std::vector<Audit> audit_problems(Judge& judge, const std::vector<Spec>& specs, const Job& job);

// A case's weights, inputs and reference outputs, as the bytes of a safetensors file.
std::string dump_case(Judge& judge, const Spec& spec, const Case& test, uint64_t seed);

}  // namespace podium
