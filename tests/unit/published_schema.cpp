#include "published_schema.h"

#include <fstream>
#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

namespace podium {
namespace {

const nlohmann::json* fetch_schema(const std::string& name) {
  return new nlohmann::json(
      nlohmann::json::parse(std::ifstream(PODIUM_SOURCE_DIR "/schemas/" + name)));
}

void free_schema(const nlohmann::json* schema) { delete schema; }

}  // namespace

std::string schema_faults(const std::string& schema_name, const std::string& json) {
  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  const std::unique_ptr<const nlohmann::json> document(fetch_schema(schema_name));
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(*document), schema, fetch_schema, free_schema);

  const auto value = nlohmann::json::parse(json);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(schema, Adapter(value), &results)) return "";
  std::string faults = "invalid:";
  for (valijson::ValidationResults::Error error; results.popError(error);) {
    for (const std::string& step : error.context) faults += step;
    faults += ": " + error.description + "\n";
  }
  return faults;
}

}  // namespace podium
