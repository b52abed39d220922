// The one header that an entry includes.
//
//   void scale(const podium::Call& call) {
//     const auto x = call.input<float>("x");
//     const auto y = call.output<float>("y");
//     for (int64_t i = 0; i < x.size(); ++i) y(i) = 2 * x(i);
//   }
//   PODIUM_ENTRY(scale)
//
// An exception fails the call, and its text reaches the report.
#pragma once

#include <podium/abi.h>
#include <podium/tensor.h>

#include <initializer_list>

struct CUstream_st;

namespace podium {

class Call : public Arguments {
 public:
  using Arguments::Arguments;

  // Launch here, or join other streams back to it before returning. Null on the CPU device.
  CUstream_st* stream() const { return static_cast<CUstream_st*>(raw().stream); }

  // States that an output is laid out with these strides, in elements, for the rest of the case.
  void set_output_strides(std::string_view name, std::initializer_list<int64_t> strides) const {
    PodiumTensor& tensor = find_output(name);
    if (static_cast<int>(strides.size()) != tensor.rank) {
      throw std::invalid_argument("'" + std::string(name) + "' needs one stride an axis");
    }
    int axis = 0;
    for (const int64_t stride : strides) tensor.strides[axis++] = stride;
  }
};

namespace detail {

template <void (*kFunction)(const Call&)>
const PodiumEntry* function_entry() {
  static constexpr PodiumEntry kEntry{
      {PODIUM_ABI_MAJOR, PODIUM_ABI_MINOR},
      nullptr,
      [](PodiumCall* call) { return guarded(call->message, [&] { kFunction(Call(*call)); }); },
      nullptr};
  return &kEntry;
}

template <class Class>
const PodiumEntry* class_entry() {
  static constexpr PodiumEntry kEntry{
      {PODIUM_ABI_MAJOR, PODIUM_ABI_MINOR},
      [](PodiumCall* call) {
        return guarded(call->message, [&] { call->state = new Class(Call(*call)); });
      },
      [](PodiumCall* call) {
        return guarded(call->message, [&] { static_cast<Class*>(call->state)->run(Call(*call)); });
      },
      [](PodiumCall* call) { delete static_cast<Class*>(call->state); }};
  return &kEntry;
}

}  // namespace detail
}  // namespace podium

// Exports `void function(const podium::Call&)` as the entry.
#define PODIUM_ENTRY(function)                         \
  extern "C" const PodiumEntry* podium_entry() {       \
    return podium::detail::function_entry<function>(); \
  }

// Exports a class. Its constructor takes the Call once a case, untimed: it sees weights, shapes and
// addresses, but no input values. Its `void run(const podium::Call&)` is what is timed.
#define PODIUM_ENTRY_WITH_SETUP(Class) \
  extern "C" const PodiumEntry* podium_entry() { return podium::detail::class_entry<Class>(); }
