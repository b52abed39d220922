// Checks JSON against a schema. General validators say that a file is wrong; this one also says
// what to write instead.
#include <regex.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"
#include "model/json.h"

namespace podium {
namespace {

bool has_type(const Json& value, const std::string& type) {
  return type == "integer" ? value.is_number_integer() : type == value.type_name();
}

bool matches(const std::string& text, const std::string& pattern) {
  regex_t compiled;
  if (regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw JudgeError("a schema has the bad pattern {}", pattern);
  }
  const bool matched = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matched && text.find('\0') == std::string::npos;
}

std::string shown(const Json& value) {
  return value.is_structured() ? fmt::format("an {}", value.type_name())
                               : value.dump().substr(0, 80);
}

class Validator {
 public:
  Validator(const Json& root, const std::string& file) : root_(root), file_(file) {}

  void check(const Json& value, const Json& schema, const std::string& where) const {
    if (schema.contains("$ref")) {
      const Json::json_pointer target(schema["$ref"].get<std::string>().substr(1));
      return check(value, root_.at(target), where);
    }
    if (schema.contains("type")) check_type(value, schema["type"], where);
    if (schema.contains("enum")) check_enum(value, schema["enum"], where);
    if (value.is_object()) check_object(value, schema, where);
    if (value.is_array()) check_array(value, schema, where);
    if (value.is_string()) check_string(value, schema, where);
    if (value.is_number())
      check_range(value.get<double>(), schema, "minimum", "maximum", "", where);
  }

 private:
  [[noreturn]] void fail(const std::string& where, const std::string& reason) const {
    throw UsageError("{}: {}{}", file_, where.empty() ? "" : where + ": ", reason);
  }

  void check_range(double found, const Json& schema, const char* least, const char* most,
                   const char* unit, const std::string& where) const {
    if (found < schema.value(least, found)) {
      fail(where,
           fmt::format("expected at least {}{}, found {}", shown(schema[least]), unit, found));
    }
    if (found > schema.value(most, found)) {
      fail(where, fmt::format("expected at most {}{}, found {}", shown(schema[most]), unit, found));
    }
  }

  void check_type(const Json& value, const Json& type, const std::string& where) const {
    const auto types =
        (type.is_array() ? type : Json::array({type})).get<std::vector<std::string>>();
    if (std::ranges::none_of(types, [&](const auto& name) { return has_type(value, name); })) {
      fail(where, fmt::format("expected {}, found {}", join(types, " or "), shown(value)));
    }
  }

  void check_enum(const Json& value, const Json& allowed, const std::string& where) const {
    if (std::find(allowed.begin(), allowed.end(), value) != allowed.end()) return;
    const bool words = value.is_string() && allowed.front().is_string();
    fail(where, words ? fmt::format("{} is not allowed; {}", shown(value),
                                    suggest(value.get<std::string>(), allowed))
                      : fmt::format("expected one of {}, found {}", allowed.dump(), shown(value)));
  }

  void check_string(const Json& value, const Json& schema, const std::string& where) const {
    const auto& text = value.get_ref<const std::string&>();
    check_range(static_cast<double>(character_count(text)), schema, "minLength", "maxLength",
                " characters", where);
    if (schema.contains("pattern") && !matches(text, schema["pattern"])) {
      fail(where, fmt::format("expected {}; found {}", schema.value("description", "another form"),
                              shown(value)));
    }
  }

  void check_array(const Json& value, const Json& schema, const std::string& where) const {
    check_range(static_cast<double>(value.size()), schema, "minItems", "maxItems", " items", where);
    for (size_t i = 0; schema.contains("items") && i < value.size(); ++i) {
      check(value[i], schema["items"], fmt::format("{}[{}]", where, i));
    }
  }

  void check_object(const Json& value, const Json& schema, const std::string& where) const {
    check_range(static_cast<double>(value.size()), schema, "minProperties", "maxProperties",
                " keys", where);
    const Json properties = schema.value("properties", Json::object());
    const Json others = schema.value("additionalProperties", Json::object());
    for (const auto& item : value.items()) {
      const std::string inner = where.empty() ? item.key() : where + "." + item.key();
      if (schema.contains("propertyNames")) check(item.key(), schema["propertyNames"], where);
      if (properties.contains(item.key())) {
        check(item.value(), properties[item.key()], inner);
      } else if (others.is_object()) {
        check(item.value(), others, inner);
      } else {
        std::vector<std::string> known;
        for (const auto& property : properties.items()) known.push_back(property.key());
        fail(where,
             fmt::format("unknown key {}; {}", shown(item.key()), suggest(item.key(), known)));
      }
    }
    for (const Json& key : schema.value("required", Json::array())) {
      if (!value.contains(key.get<std::string>())) {
        fail(where, fmt::format("the key {} is missing", shown(key)));
      }
    }
  }

  const Json& root_;
  const std::string& file_;
};

}  // namespace

void require_schema(const Json& value, const Json& schema, const std::string& file) {
  Validator(schema, file).check(value, schema, "");
}

}  // namespace podium
