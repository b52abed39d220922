#include "model/formula.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace podium {
namespace {

constexpr int kMaxNesting = 64;

class Parser {
 public:
  Parser(std::string_view text, const NamedNumbers& names) : text_(text), names_(names) {}

  double whole() {
    const double value = sum();
    skip_spaces();
    if (at_ < text_.size()) fail("expected an operator");
    if (!std::isfinite(value)) throw UsageError("'{}' is not finite", text_);
    return value;
  }

 private:
  [[noreturn]] void fail(const std::string& reason) const {
    throw UsageError("'{}', at character {}: {}", text_, at_ + 1, reason);
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t", at_), text_.size()); }

  bool take(char wanted) {
    skip_spaces();
    const bool found = at_ < text_.size() && text_[at_] == wanted;
    if (found) ++at_;
    return found;
  }

  double sum_before(char closer) {
    const double value = sum();
    if (!take(closer)) fail(fmt::format("expected '{}'", closer));
    return value;
  }

  double sum() {
    double value = product();
    while (true) {
      if (take('+')) {
        value += product();
      } else if (take('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    double value = factor();
    while (true) {
      if (take('*')) {
        value *= factor();
      } else if (take('/')) {
        value /= factor();
      } else {
        return value;
      }
    }
  }

  double factor() {
    if (++nesting_ > kMaxNesting) fail("nested too deeply");
    const double value = take('-') ? -factor() : take('(') ? sum_before(')') : number_or_name();
    --nesting_;
    return value;
  }

  double number_or_name() {
    const size_t start = at_;
    const auto next = [&] { return at_ < text_.size() ? static_cast<uint8_t>(text_[at_]) : 0; };
    if (std::isdigit(next()) != 0) {
      double value = 0;
      const auto [end, error] = std::from_chars(&text_[at_], text_.data() + text_.size(), value);
      if (error != std::errc()) fail("the number is out of range");
      at_ = end - text_.data();
      return value;
    }
    while (std::isalnum(next()) != 0 || next() == '_') ++at_;
    if (at_ == start) fail("expected a number, a name or '('");
    const std::string_view name = text_.substr(start, at_ - start);
    return take('(') ? call(name) : look_up(name);
  }

  double call(std::string_view name) {
    if (name == "ceil") return std::ceil(sum_before(')'));
    if (name == "floor") return std::floor(sum_before(')'));
    if (name != "min" && name != "max") {
      fail(fmt::format("no function is named '{}'; {}", name,
                       suggest(name, {"ceil", "floor", "min", "max"})));
    }
    const double first = sum_before(','), second = sum_before(')');
    return name == "min" ? std::min(first, second) : std::max(first, second);
  }

  double look_up(std::string_view name) const {
    std::vector<std::string> known;
    for (const auto& [candidate, value] : names_) {
      if (candidate == name) return value;
      known.push_back(candidate);
    }
    throw UsageError("'{}': no parameter is named '{}'; {}", text_, name, suggest(name, known));
  }

  std::string_view text_;
  const NamedNumbers& names_;
  size_t at_ = 0;
  int nesting_ = 0;
};

}  // namespace

double evaluate(std::string_view formula, const NamedNumbers& names) {
  return Parser(formula, names).whole();
}

}  // namespace podium
