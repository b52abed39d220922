// Small text operations, and the ones that keep other people's text harmless.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace podium {

// The non-empty pieces between any of the characters in `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
std::string lowercase(std::string text);

// "3 MiB", "1.5 GiB".
std::string byte_size(uint64_t bytes);

// "did you mean 'x'?" if one of `known` is close to `name`; otherwise a list of them.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

// Drops a UTF-8 mark; turns UTF-16 that has a mark into UTF-8.
std::string without_byte_order_mark(const std::string& bytes);

// Valid UTF-8 with no control character but newline and tab. Other bytes become "\x1b" and the
// like.
std::string printable(std::string_view bytes);

// The number of characters in valid UTF-8.
size_t character_count(std::string_view text);

// One word for a POSIX shell.
std::string shell_quote(std::string_view word);

// Puts `prefix` before every line, and drops trailing newlines.
std::string indent(std::string text, std::string_view prefix);

}  // namespace podium
