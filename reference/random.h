// Counter-based random numbers: value i depends on the key, the stream's name and i alone.
//
// Only integer arithmetic and IEEE +, -, *, / and sqrt are used, and problems are compiled with
// fused multiply-add off, so the CPU and the GPU draw the same bits. Library functions such as
// exp and log differ between them: keep those out of generators, or call them on the host.
#pragma once

#include <podium/problem.h>
#include <reference/loops.h>

#define R123_CUDA_DEVICE PODIUM_HD
#define R123_USE_SSE 0
#include <Random123/philox.h>

#include <string_view>
#include <utility>
#include <vector>

namespace ref {

class Random {
 public:
  // Streams with different names are independent.
  Random(uint64_t key0, uint64_t key1, std::string_view stream) : key_(key0), nonce_(key1) {
    for (const char c : stream) nonce_ = (nonce_ ^ static_cast<uint8_t>(c)) * 0x100000001b3ULL;
  }
  Random(const podium::Task& task, std::string_view stream)
      : Random(task.key(0), task.key(1), stream) {}

  PODIUM_HD uint32_t bits(int64_t i) const { return block(i).v[0]; }

  // In [0, bound).
  PODIUM_HD uint32_t below(int64_t i, uint32_t bound) const {
    return static_cast<uint32_t>((uint64_t{bits(i)} * bound) >> 32);
  }

  // In [0, 1).
  PODIUM_HD float uniform(int64_t i) const { return static_cast<float>(bits(i) >> 8) * 0x1p-24F; }

  // Standard normal, by the Box-Muller transform.
  PODIUM_HD float normal(int64_t i) const {
    const philox4x32_ctr_t words = block(i);
    const float u = (static_cast<float>(words.v[0]) + 1.0F) * 0x1p-32F;              // (0, 1]
    const float half_turns = static_cast<float>(words.v[1] >> 8) * 0x1p-24F - 0.5F;  // [-0.5, 0.5)
    return sqrtf(fabsf(2.0F * natural_log(u))) * sine(3.14159265F * half_turns);
  }

  template <class T>
  void shuffle(std::vector<T>& values) const {
    for (size_t i = values.size(); i > 1; --i) {
      std::swap(values[i - 1], values[below(static_cast<int64_t>(i), static_cast<uint32_t>(i))]);
    }
  }

 private:
  PODIUM_HD static uint32_t low(uint64_t word) { return static_cast<uint32_t>(word); }
  PODIUM_HD static uint32_t high(uint64_t word) { return static_cast<uint32_t>(word >> 32); }

  PODIUM_HD philox4x32_ctr_t block(int64_t i) const {
    const philox4x32_ctr_t counter = {{low(i), high(i), low(nonce_), high(nonce_)}};
    const philox4x32_key_t key = {{low(key_), high(key_)}};
    return philox4x32_R(10, counter, key);
  }

  // x = m 2^e with m in [sqrt(1/2), sqrt(2)), and ln m = 2 atanh((m - 1) / (m + 1)).
  PODIUM_HD static float natural_log(float x) {
    constexpr int32_t kRootHalf = 0x3f3504f3;
    const int32_t offset = podium::bit_cast<int32_t>(x) - kRootHalf;
    const auto m = podium::bit_cast<float>((offset & 0x7fffff) + kRootHalf);
    const float s = (m - 1.0F) / (m + 1.0F), t = s * s;
    const float series = 1.0F + t * (1.0F / 3 + t * (1.0F / 5 + t * (1.0F / 7 + t * (1.0F / 9))));
    return static_cast<float>(offset >> 23) * 0.69314718F + 2.0F * s * series;
  }

  // Taylor's series, for |x| <= pi / 2.
  PODIUM_HD static float sine(float x) {
    float series = 1.0F;
    for (int n = 10; n >= 2; n -= 2) {
      series = 1.0F - x * x * (1.0F / static_cast<float>(n * (n + 1))) * series;
    }
    return x * series;
  }

  uint64_t key_, nonce_;
};

// Fills the named tensor with normal values, from the stream of the same name.
template <class T>
void fill_normal(const podium::Task& task, std::string_view name, float deviation = 1,
                 float mean = 0) {
  const podium::Tensor<T> tensor = task.tensor<T>(name);
  const Random random(task, name);
  T* data = tensor.data;
  for_each(tensor.size(),
           [=] PODIUM_HD(int64_t i) { data[i] = T(mean + deviation * random.normal(i)); });
}

// `count` lengths evenly spaced from `shortest` to `longest`, shuffled. One length is `longest`.
inline std::vector<int32_t> ragged_lengths(const Random& random, int count, int shortest,
                                           int longest) {
  std::vector<int32_t> lengths(count, longest);
  const int64_t span = longest - std::min(shortest, longest);
  for (int i = 1; i < count; ++i) lengths[i] -= static_cast<int32_t>(span * i / (count - 1));
  random.shuffle(lengths);
  return lengths;
}

}  // namespace ref
