// Turns a spec.json that fits the schema into a Spec, and checks what a schema cannot.
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "model/json.h"
#include "model/spec.h"

namespace podium {
namespace {

constexpr int kSpecVersion = 1;
constexpr double kDefaultPeakFactor = 4;  // Room for 8-bit and sparse tensor-core products.

std::string text_of(const Json& value) {
  return value.is_string() ? value.get<std::string>() : value.dump();
}

// The schema has made sure that one value has this name.
template <class Enum>
Enum named(const Json& name) {
  int value = 0;
  while (name != to_string(static_cast<Enum>(value))) ++value;
  return static_cast<Enum>(value);
}

// Runs `read`, and puts `where` before the text of its complaint.
template <class Read>
auto within(const std::string& where, const Read& read) {
  try {
    return read();
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", where, error.what());
  }
}

template <class Item>
void require_unique_names(const std::vector<Item>& items, const char* kind) {
  std::set<std::string> seen;
  for (const Item& item : items) {
    if (!seen.insert(item.name).second) throw UsageError("two {} are named '{}'", kind, item.name);
  }
}

void require_declared(const Json& given, const Json& declared, const char* kind) {
  std::vector<std::string> known;
  for (const auto& item : declared.items()) known.push_back(item.key());
  for (const auto& item : given.items()) {
    if (!declared.contains(item.key())) {
      throw UsageError("the spec declares no {} named '{}'; {}", kind, item.key(),
                       suggest(item.key(), known));
    }
  }
}

NamedNumbers read_params(const Json& given, const Json& declared) {
  require_declared(given, declared, "parameter");
  NamedNumbers params;
  for (const auto& item : declared.items()) {
    const Json value = given.value(item.key(), item.value().value("default", Json()));
    if (value.is_null()) throw UsageError("the parameter '{}' is missing", item.key());
    params.emplace_back(item.key(), value.get<double>());
  }
  return params;
}

Settings overridden(Settings settings, const Json& changes, const Json& declared) {
  require_declared(changes, declared, "input setting");
  for (const auto& item : changes.items()) settings[item.key()] = text_of(item.value());
  return settings;
}

CaseTensor sized(const TensorSpec& spec, const NamedNumbers& params) {
  CaseTensor tensor{spec.name, spec.role, spec.dtype, {}};
  auto bytes = static_cast<double>(tensor.element_bytes());
  for (const std::string& formula : spec.shape) {
    const double size = evaluate(formula, params);
    if (size < 0 || size != std::floor(size)) {
      throw UsageError("'{}' is {}, but a size is a whole number from 0 up", formula, size);
    }
    bytes *= std::max(size, 1.0);
    if (bytes > kMaxTensorBytes) {
      throw UsageError("larger than the limit of {}", byte_size(uint64_t{1} << 40));
    }
    tensor.shape.push_back(static_cast<int64_t>(size));
  }
  return tensor;
}

Case read_case(const Json& json, const Json& root, const Spec& spec) {
  const auto own_or_shared = [&](const char* key, const Json& otherwise) {
    return json.value(key, root.value(key, otherwise));
  };
  Case test;
  test.name = json["name"];
  test.ranked = json.value("ranked", false);
  test.upstream = json.value("origin", "extended") == "upstream";
  for (const Json& device : json.value("devices", Json::array({"cpu", "cuda"}))) {
    test.devices.push_back(named<DeviceKind>(device));
  }
  test.params = read_params(json["params"], root["params"]);
  for (const TensorSpec& tensor : spec.tensors) {
    test.tensors.push_back(
        within("tensor '" + tensor.name + "'", [&] { return sized(tensor, test.params); }));
    test.bytes += static_cast<double>(test.tensors.back().bytes());
  }

  const Json defaults = root.value("inputs", Json::object());
  test.inputs = overridden(overridden({}, defaults, defaults), json.value("inputs", Json::object()),
                           defaults);
  for (const Json& changes : own_or_shared("hard_inputs", Json::array())) {
    Settings hard = overridden(test.inputs, changes, defaults);
    if (test.ranked && hard != test.inputs) test.hard_inputs.push_back(std::move(hard));
  }

  const auto amount = [&](const char* key, double otherwise) {
    const std::string formula = text_of(own_or_shared(key, otherwise));
    const double value = within(key, [&] { return evaluate(formula, test.params); });
    if (value < 0) throw UsageError("{}: '{}' is negative", key, formula);
    return value;
  };
  test.flops = amount("flops", 0);
  test.bytes = amount("bytes", test.bytes);
  return test;
}

Spec read_spec(const Json& root) {
  Spec spec;
  spec.name = root["name"];
  spec.aliases = root.value("aliases", std::vector<std::string>());
  spec.version = root["version"];
  spec.title = root["title"];
  spec.peak_factor = root.value("peak_factor", kDefaultPeakFactor);
  for (const auto& item : root["params"].items()) {
    spec.params.emplace_back(item.key(), item.value()["about"]);
  }
  const Json tolerances = root.value("tolerances", Json::object());
  for (const auto& item : tolerances.items())
    spec.tolerances.emplace_back(item.key(), item.value());

  for (const Json& json : root["tensors"]) {
    TensorSpec tensor{json["name"],
                      json.value("about", ""),
                      named<PodiumRole>(json["role"]),
                      named<PodiumDtype>(json["dtype"]),
                      {}};
    for (const Json& size : json["shape"]) tensor.shape.push_back(text_of(size));
    spec.tensors.push_back(tensor);
  }
  require_unique_names(spec.tensors, "tensors");
  for (const PodiumRole role : {PODIUM_INPUT, PODIUM_OUTPUT}) {
    if (std::ranges::count(spec.tensors, role, &TensorSpec::role) == 0) {
      throw UsageError("tensors: at least one must have the role '{}'", to_string(role));
    }
  }

  for (const Json& json : root["cases"]) {
    spec.cases.push_back(within("case '" + text_of(json["name"]) + "'",
                                [&] { return read_case(json, root, spec); }));
  }
  require_unique_names(spec.cases, "cases");
  return spec;
}

}  // namespace

Spec load_spec(const fs::path& folder, const fs::path& schema_file) {
  const fs::path file = folder / "spec.json";
  const Json root = read_json(file);
  const Json version = root.is_object() ? root.value("spec_version", Json()) : Json();
  if (version.is_number() && version > kSpecVersion) {
    throw UsageError("{}: spec_version {} needs a newer podium; this one reads {}", file.string(),
                     version.dump(), kSpecVersion);
  }
  require_schema(root, read_json(schema_file), file.string());
  Spec spec = within(file.string(), [&] { return read_spec(root); });
  spec.folder = folder;
  return spec;
}

}  // namespace podium
