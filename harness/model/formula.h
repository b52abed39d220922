#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace podium {

using NamedNumbers = std::vector<std::pair<std::string, double>>;

// Evaluates a spec's formula: numbers, names, + - * /, parentheses, and the functions ceil, floor,
// min and max. Throws a UsageError that says where it went wrong.
double evaluate(std::string_view formula, const NamedNumbers& names);

}  // namespace podium
