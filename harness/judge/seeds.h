// Every input comes from a 64-bit seed, so `--seed` can replay any call. A timed call's seed is
// drawn from a secret that never leaves the judge, and tells nothing about any other call's.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "base/hash.h"

namespace podium {

using Key = std::array<uint64_t, 2>;

// Weights depend only on a seed's low bits. Seeds this far apart share them, and differ in inputs.
inline constexpr uint64_t kSeedStep = 1 << 16;

inline Key derive_key(const char* purpose, const std::string& case_name, uint64_t number) {
  const auto words = Hasher().add(purpose).add(case_name).add(number).words();
  return {words[0], words[1]};
}

inline Key input_key(const std::string& case_name, uint64_t seed) {
  return derive_key("inputs", case_name, seed);
}

inline Key weight_key(const std::string& case_name, uint64_t seed) {
  return derive_key("weights", case_name, seed % kSeedStep);
}

// Unpredictable numbers for one case: SHA-256 of a fresh 256-bit secret, the case and a counter.
class SecretDraws {
 public:
  explicit SecretDraws(std::string case_name) : case_name_(std::move(case_name)) {}

  uint64_t next() { return Hasher().add(secret_).add(case_name_).add(count_++).words()[0]; }
  uint64_t below(uint64_t bound) { return next() % bound; }

  // A seed with the same weights as `seed`.
  uint64_t seed_beside(uint64_t seed) { return next() / kSeedStep * kSeedStep + seed % kSeedStep; }

 private:
  std::string secret_ = fresh_secret();
  std::string case_name_;
  uint64_t count_ = 0;
};

}  // namespace podium
