// Judges an output row by row, each relative to its own size, and says where it is wrong.
#pragma once

#include <podium/problem.h>
#include <reference/loops.h>

#include <cstdio>
#include <functional>
#include <initializer_list>
#include <string>

namespace ref {

struct Pair {
  double found, expected;
};

using NameOf = std::function<std::string(int64_t row, int64_t col)>;

inline std::string brief(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%.4g", value);
  return text;
}

// "out[0, 3, 17]". A negative index stands for the whole axis and prints as ":".
inline std::string subscript(const std::string& name, std::initializer_list<int64_t> index) {
  std::string text = name + "[";
  for (const int64_t i : index) text += (i < 0 ? ":" : std::to_string(i)) + ", ";
  return text.replace(text.size() - 2, 2, "]");
}

// True if error a is worse than error b. NaN is the worst.
inline bool exceeds(double a, double b) { return !std::isnan(b) && !(a <= b); }

namespace detail {

// The column of one row in which found and expected differ most.
template <class PairAt>
std::pair<int64_t, Pair> worst_value(int64_t row, int64_t width, PairAt pair_at) {
  const Array<Pair> storage(width);
  Pair* on_device = storage.data();
  for_each(width, [=] PODIUM_HD(int64_t col) { on_device[col] = pair_at(row, col); });
  const std::vector<Pair> pairs = to_host(on_device, width);
  const auto gap = [&](int64_t col) { return std::fabs(pairs[col].found - pairs[col].expected); };
  int64_t worst = 0;
  for (int64_t col = 1; col < width; ++col) {
    if (exceeds(gap(col), gap(worst))) worst = col;
  }
  return {worst, pairs[worst]};
}

}  // namespace detail

// Requires |found - expected| <= limit |expected| in the L2 norm of every row.
//   pair_at(row, col) runs on the device. For a row that need only be finite, it returns the found
//                     value twice.
//   name_of(row, col) runs on the host, and names a value, or the whole row when col is -1.
// Throws if an expected value that the entry did not supply is not finite.
template <class PairAt>
podium::Finding compare_rows(int64_t rows, int64_t width, double limit, PairAt pair_at,
                             const NameOf& name_of) {
  constexpr double kBadReference = -1;
  const Array<double> storage(rows);
  double* on_device = storage.data();
  for_each_row(rows, [=] PODIUM_HD(int64_t row, Lanes lanes) {
    double gap = 0, size = 0, bad = 0;
    for (int64_t col = lanes.first(); col < width; col += lanes.step()) {
      const Pair pair = pair_at(row, col);
      gap += (pair.found - pair.expected) * (pair.found - pair.expected);
      size += pair.expected * pair.expected;
      if (fabs(pair.found) < HUGE_VAL && !(fabs(pair.expected) < HUGE_VAL)) bad = 1;
    }
    gap = lanes.sum(gap), size = lanes.sum(size), bad = lanes.sum(bad);
    if (lanes.first() == 0) {
      on_device[row] = bad > 0 ? kBadReference : gap == 0 ? 0 : sqrt(gap / size);
    }
  });

  const std::vector<double> errors = to_host(on_device, rows);
  int64_t worst = 0, wrong = 0, first_wrong = 0, last_wrong = 0;
  for (int64_t row = 0; row < rows; ++row) {
    if (errors[row] == kBadReference) {
      throw std::runtime_error("the reference is not finite in " + name_of(row, -1));
    }
    if (exceeds(errors[row], errors[worst])) worst = row;
    if (errors[row] <= limit) continue;
    if (wrong++ == 0) first_wrong = row;
    last_wrong = row;
  }
  if (wrong == 0) return {rows > 0 ? errors[worst] : 0, limit, ""};

  const auto [col, pair] = detail::worst_value(worst, width, pair_at);
  const std::string expected =
      std::isfinite(pair.expected) ? brief(pair.expected) : "a finite value";
  std::string message = std::to_string(wrong) + " of " + std::to_string(rows) +
                        " rows are out of tolerance\n  worst: " + name_of(worst, col) + " is " +
                        brief(pair.found) + ", expected " + expected +
                        "; its row's relative error is " + brief(std::fabs(errors[worst])) +
                        ", limit " + brief(limit);
  if (wrong > 1) {
    message +=
        "\n  wrong rows lie from " + name_of(first_wrong, -1) + " to " + name_of(last_wrong, -1);
  }
  if (std::isnan(pair.found)) message += "\n  outputs start as NaN: was this value written?";
  return {errors[worst], limit, message};
}

}  // namespace ref
