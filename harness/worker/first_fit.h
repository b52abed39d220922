#pragma once

#include <cstddef>
#include <map>
#include <optional>

namespace podium {

// Hands out ranges of [0, size), always the lowest that fits. It serves a caching allocator, which
// asks rarely and for large blocks.
class FirstFit {
 public:
  static constexpr size_t kAlignment = 512;  // What PyTorch expects of cudaMalloc.

  explicit FirstFit(size_t size = 0) : size_(size / kAlignment * kAlignment) {}

  std::optional<size_t> allocate(size_t bytes) {
    if (bytes == 0 || bytes > size_) return std::nullopt;
    bytes = (bytes + kAlignment - 1) / kAlignment * kAlignment;
    size_t start = 0;
    for (const auto& [begin, end] : used_) {
      if (begin - start >= bytes) break;
      start = end;
    }
    if (bytes > size_ - start) return std::nullopt;
    used_[start] = start + bytes;
    return start;
  }

  // False if no range starts at `offset`.
  bool release(size_t offset) { return used_.erase(offset) > 0; }

 private:
  size_t size_;
  std::map<size_t, size_t> used_;  // From each range's start to its end.
};

}  // namespace podium
