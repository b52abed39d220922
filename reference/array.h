// Memory on the device that a problem was compiled for: the CPU under g++, the GPU under nvcc.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace ref {

// Each backend library defines these. GPU work is ordered on the default stream.
namespace backend {
void* allocate(size_t bytes);
void release(void* data) noexcept;
void zero(void* data, size_t bytes);
void copy(void* to, const void* from, size_t bytes);  // Either side may be the host. Waits.
}  // namespace backend

template <class T>
std::vector<T> to_host(const T* data, int64_t count) {
  std::vector<T> values(count);
  backend::copy(values.data(), data, count * sizeof(T));
  return values;
}

template <class T>
void from_host(T* data, const std::vector<T>& values) {
  backend::copy(data, values.data(), values.size() * sizeof(T));
}

// Owns `size` uninitialised values. A loop body captures data(), never the array.
template <class T>
class Array {
 public:
  explicit Array(int64_t size)
      : data_(static_cast<T*>(backend::allocate(size * sizeof(T)))), size_(size) {}

  static Array zeros(int64_t size) {
    Array array(size);
    backend::zero(array.data(), size * sizeof(T));
    return array;
  }

  T* data() const { return data_.get(); }
  int64_t size() const { return size_; }

 private:
  struct Release {
    void operator()(T* data) const { backend::release(data); }
  };
  std::unique_ptr<T, Release> data_;
  int64_t size_;
};

}  // namespace ref
