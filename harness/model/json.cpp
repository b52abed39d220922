#include "model/json.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace podium {
namespace {

// An ordered object finds a key by linear search, so a huge one would take minutes to parse.
constexpr size_t kMaxObjectKeys = 1000;

std::string one_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void append(std::string& text, const Json& value, const std::string& margin) {
  const auto is_number = [](const Json& item) { return item.is_number(); };
  if (!value.is_structured() || value.empty() ||
      (value.is_array() && std::all_of(value.begin(), value.end(), is_number))) {
    text += one_line(value);
    return;
  }
  const std::string inner = margin + "  ";
  const char* separator = value.is_object() ? "{\n" : "[\n";
  for (const auto& item : value.items()) {
    text += std::exchange(separator, ",\n") + inner;
    if (value.is_object()) text += one_line(item.key()) + ": ";
    append(text, item.value(), inner);
  }
  text += "\n" + margin + (value.is_object() ? "}" : "]");
}

}  // namespace

Json read_json(const fs::path& path) {
  std::vector<std::set<std::string>> open_objects;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > kMaxJsonDepth) {
      throw UsageError("{}: nested deeper than the limit of {}", path.string(), kMaxJsonDepth);
    }
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event != Json::parse_event_t::key) return true;
    if (!open_objects.back().insert(parsed.get<std::string>()).second) {
      throw UsageError("{}: the key {} appears twice", path.string(), one_line(parsed));
    }
    if (open_objects.back().size() > kMaxObjectKeys) {
      throw UsageError("{}: an object has more than {} keys", path.string(), kMaxObjectKeys);
    }
    return true;
  };
  const std::string text = read_text(path, kMaxJsonBytes);
  if (text.find('\0') != std::string::npos) {
    throw UsageError("{}: holds NUL bytes; save it as UTF-8", path.string());
  }
  try {
    return Json::parse(text, watch, true, true);
  } catch (const Json::exception& error) {
    const std::string_view what = error.what();  // "[json.exception.kind.id] the reason"
    throw UsageError("{}: {}", path.string(), what.substr(what.find("] ") + 2, 400));
  }
}

std::string json_text(const Json& value) {
  std::string text;
  append(text, value, "");
  return text + "\n";
}

}  // namespace podium
