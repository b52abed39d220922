// Each type lists its fields once, and that list drives both writing and reading.
#include "model/report.h"

#include <nlohmann/json.hpp>

#include "base/error.h"

namespace podium {
namespace {

#define FIELD(name) visit(#name, value.name)

void fields(Interval& value, auto visit) { FIELD(median), FIELD(low), FIELD(high); }

void fields(ClockFacts& value, auto visit) {
  FIELD(method), FIELD(precision_us), FIELD(cheat_bound_us);
}

void fields(DeviceFacts& value, auto visit) {
  FIELD(kind), FIELD(name), FIELD(arch), FIELD(driver), FIELD(cores), FIELD(memory_bytes);
  FIELD(cache_bytes), FIELD(max_core_mhz), FIELD(max_memory_mhz), FIELD(peak_flops);
  FIELD(peak_bytes_per_s);
}

void fields(Timing& value, auto visit) {
  FIELD(ranked_us), FIELD(stop), FIELD(null_us), FIELD(worker_events_us), FIELD(void_samples);
  FIELD(host_assisted), FIELD(host_assisted_samples), FIELD(roofline_us), FIELD(floor_us);
  FIELD(share_of_bound), FIELD(samples_us);
}

void fields(CaseReport& value, auto visit) {
  FIELD(name), FIELD(verdict), FIELD(message), FIELD(origin), FIELD(time_us), FIELD(timing);
  FIELD(error), FIELD(tolerance), FIELD(full_checks), FIELD(sampled_checks), FIELD(hard_calls);
  FIELD(full_check_ms), FIELD(flops), FIELD(bytes), FIELD(output);
}

void fields(Report& value, auto visit) {
  FIELD(schema_version), FIELD(problem), FIELD(name), FIELD(user), FIELD(verdict), FIELD(message);
  FIELD(score_us), FIELD(noisy), FIELD(mode), FIELD(created_at), FIELD(podium_version);
  FIELD(problem_version), FIELD(problem_hash), FIELD(board_hash), FIELD(entry_hash), FIELD(seed);
  FIELD(device), FIELD(clock), FIELD(compiler), FIELD(compiler_flags), FIELD(sandbox);
  FIELD(device_bytes), FIELD(cases);
}

#undef FIELD

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;
template <class T>
concept Optional = requires(T value) {
  value.has_value();
};
template <class T>
concept List = requires(T value) {
  value.emplace_back();
};

template <class T>
Json write(T value) {
  if constexpr (Scalar<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return to_string(value);
  } else if constexpr (Optional<T>) {
    return value ? write(*value) : Json();
  } else if constexpr (List<T>) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(write(item));
    return json;
  } else {
    Json json = Json::object();
    fields(value, [&](const char* key, const auto& field) { json[key] = write(field); });
    return json;
  }
}

template <class T>
void read(const Json& json, T& value) {
  if constexpr (Scalar<T>) {
    json.get_to(value);
  } else if constexpr (std::is_same_v<T, DeviceKind>) {
    value = json == "cpu" ? DeviceKind::kCpu : DeviceKind::kCuda;
  } else if constexpr (std::is_same_v<T, Verdict>) {
    const auto* name = std::find(kVerdictNames.begin(), kVerdictNames.end(), json);
    if (name == kVerdictNames.end()) throw JudgeError("a report has the verdict {}", json.dump());
    value = static_cast<Verdict>(name - kVerdictNames.begin());
  } else if constexpr (Optional<T>) {
    if (!json.is_null()) read(json, value.emplace());
  } else if constexpr (List<T>) {
    for (const Json& item : json) read(item, value.emplace_back());
  } else {
    fields(value, [&](const char* key, auto& field) {
      if (json.contains(key)) read(json[key], field);
    });
  }
}

}  // namespace

Json to_json(const Report& report) { return write(report); }
Json to_json(const DeviceFacts& device) { return write(device); }
Json to_json(const ClockFacts& clock) { return write(clock); }

std::string report_text(const Report& report) {
  return to_json(report).dump(-1, ' ', false, Json::error_handler_t::replace);
}

Report parse_report(const std::string& text) {
  Report report;
  try {
    read(Json::parse(text), report);
  } catch (const Json::exception& error) {
    throw JudgeError("a report is damaged: {}", error.what());
  }
  return report;
}

std::string reports_json(const std::vector<Report>& reports) {
  return json_text(reports.size() == 1 ? write(reports[0]) : write(reports));
}

}  // namespace podium
