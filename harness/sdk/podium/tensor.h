// Typed views of a call's tensors and parameters, shared by entries and problems.
#pragma once

#include <podium/abi.h>
#include <podium/numeric.h>

#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace podium {

// A view that owns nothing. Pass it to a kernel by value.
template <class T>
struct Tensor {
  T* data;
  int rank;
  int64_t shape[PODIUM_MAX_RANK];
  int64_t strides[PODIUM_MAX_RANK];  // In elements.

  PODIUM_HD int64_t size() const {
    int64_t count = 1;
    for (int axis = 0; axis < rank; ++axis) count *= shape[axis];
    return count;
  }

  // Axes that are left out count as 0, so &q(b, h) is the start of a head.
  template <class... Index>
  PODIUM_HD T& operator()(Index... index) const {
    int64_t offset = 0;
    int axis = 0;
    ((offset += static_cast<int64_t>(index) * strides[axis++]), ...);
    return data[offset];
  }
};

namespace detail {

template <class Item>
Item& find_named(Item* items, int count, std::string_view name, const char* kind) {
  for (int i = 0; i < count; ++i) {
    if (name == items[i].name) return items[i];
  }
  std::string message = std::string("no ") + kind + " is named '" + std::string(name) + "'; known:";
  for (int i = 0; i < count; ++i) message.append(" ").append(items[i].name);
  throw std::invalid_argument(message);
}

// Runs `body`, and turns an exception into a status and a message: none may cross the C interface.
template <class Body>
int32_t guarded(char* message, Body body) noexcept {
  try {
    body();
    return PODIUM_OK;
  } catch (const std::bad_alloc&) {
    std::snprintf(message, PODIUM_MESSAGE_BYTES, "out of host memory");
    return PODIUM_OUT_OF_MEMORY;
  } catch (const std::exception& error) {
    std::snprintf(message, PODIUM_MESSAGE_BYTES, "%s", error.what());
  } catch (...) {
    std::snprintf(message, PODIUM_MESSAGE_BYTES, "an exception of unknown type");
  }
  return PODIUM_FAILED;
}

}  // namespace detail

// The tensors and parameters of one case, by the names in the problem's spec.
class Arguments {
 public:
  explicit Arguments(const PodiumCall& raw) : raw_(&raw) {}

  // An input or a weight.
  template <class T>
  Tensor<const T> input(std::string_view name) const {
    return view<const T>(find(name));
  }

  template <class T>
  Tensor<T> output(std::string_view name) const {
    return view<T>(find_output(name));
  }

  template <class T = int>
  T param(std::string_view name) const {
    return static_cast<T>(
        detail::find_named(raw_->params, raw_->param_count, name, "parameter").value);
  }

 protected:
  const PodiumCall& raw() const { return *raw_; }

  PodiumTensor& find(std::string_view name) const {
    return detail::find_named(raw_->tensors, raw_->tensor_count, name, "tensor");
  }

  PodiumTensor& find_output(std::string_view name) const {
    PodiumTensor& tensor = find(name);
    if (tensor.role != PODIUM_OUTPUT) {
      throw std::invalid_argument("'" + std::string(name) + "' is read-only: use input()");
    }
    return tensor;
  }

  template <class T>
  static Tensor<T> view(const PodiumTensor& tensor) {
    constexpr int kWanted = kDtypeOf<std::remove_const_t<T>>;
    static_assert(kWanted >= 0, "not an element type: see <podium/numeric.h>");
    const bool as_bytes = kWanted == PODIUM_U8 && kDtypes[tensor.dtype].bytes == 1;
    if (tensor.dtype != kWanted && !as_bytes) {
      throw std::invalid_argument(std::string("'") + tensor.name + "' holds " +
                                  kDtypes[tensor.dtype].name + ", not " + kDtypes[kWanted].name);
    }
    Tensor<T> result{static_cast<T*>(tensor.data), tensor.rank, {}, {}};
    for (int axis = 0; axis < tensor.rank; ++axis) {
      result.shape[axis] = tensor.shape[axis];
      result.strides[axis] = tensor.strides[axis];
    }
    return result;
  }

 private:
  const PodiumCall* raw_;
};

}  // namespace podium
