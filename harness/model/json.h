// JSON as podium reads and writes it. Keys keep their order.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "base/files.h"

namespace podium {

using Json = nlohmann::ordered_json;

inline constexpr size_t kMaxJsonBytes = 1 << 20;
inline constexpr int kMaxJsonDepth = 32;

// Reads a file that a person wrote: comments are allowed; a repeated key is an error.
Json read_json(const fs::path& path);

// Indented, with each array of numbers on one line, and a final newline.
std::string json_text(const Json& value);

// Throws a UsageError that names the file, the key and what was expected, unless `value` fits
// `schema`. It knows the keywords that the files in schemas/ use.
void require_schema(const Json& value, const Json& schema, const std::string& file);

}  // namespace podium
