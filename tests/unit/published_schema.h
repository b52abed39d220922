#pragma once

#include <string>

namespace podium {

// What valijson finds wrong with `json` under a file of schemas/. Empty if it fits.
std::string schema_faults(const std::string& schema_name, const std::string& json);

}  // namespace podium
