// A problem's spec.json, with every default filled in and every formula evaluated.
#pragma once

#include <podium/abi.h>

#include <map>
#include <string>
#include <vector>

#include "base/device_facts.h"
#include "base/files.h"
#include "model/formula.h"

namespace podium {

inline constexpr double kMaxTensorBytes = 0x1p40;

// Values for a problem's generator. Entries never see them.
using Settings = std::map<std::string, std::string>;

struct TensorSpec {
  std::string name;
  std::string about;
  PodiumRole role = PODIUM_INPUT;
  PodiumDtype dtype = PODIUM_F32;
  std::vector<std::string> shape;  // Formulas.
};

struct CaseTensor {
  std::string name;
  PodiumRole role = PODIUM_INPUT;
  PodiumDtype dtype = PODIUM_F32;
  std::vector<int64_t> shape;

  size_t element_bytes() const;
  size_t bytes() const;
  std::vector<int64_t> row_major_strides() const;
};

struct Case {
  std::string name;
  bool ranked = false;
  bool upstream = false;  // Taken from the competition that the problem comes from.
  std::vector<DeviceKind> devices;
  NamedNumbers params;
  std::vector<CaseTensor> tensors;
  Settings inputs;
  std::vector<Settings> hard_inputs;  // Mixed into a ranked case's calls, unannounced.
  double flops = 0;
  double bytes = 0;

  bool runs_on(DeviceKind kind) const;
  const char* origin() const { return upstream ? "upstream" : "extended"; }
};

struct Spec {
  fs::path folder;
  std::string name;
  std::vector<std::string> aliases;
  int version = 0;
  std::string title;
  std::vector<std::pair<std::string, std::string>> params;  // Each name, and what it means.
  std::vector<TensorSpec> tensors;
  NamedNumbers tolerances;
  double peak_factor = 0;
  std::vector<Case> cases;

  // Throws a UsageError with the nearest name.
  const Case& find_case(const std::string& case_name) const;

  // Changes with anything in the spec that makes scores on this device incomparable.
  std::string board_hash(DeviceKind kind) const;
};

// Reads FOLDER/spec.json. Any fault in it is a UsageError.
Spec load_spec(const fs::path& folder, const fs::path& schema_file);

const char* to_string(PodiumRole role);
const char* to_string(PodiumDtype dtype);

}  // namespace podium
