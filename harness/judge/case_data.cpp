#include "judge/case_data.h"

#include <cstring>

#include "base/error.h"
#include "base/stopwatch.h"
#include "base/text.h"

namespace podium {
namespace {

// All ones is NaN in every float type that has one. It also surrounds the inputs, so a read past
// their end shows in the result. Outputs get another guard, which a copied NaN would not match.
constexpr uint8_t kPoison = 0xff, kOutputGuard = 0xa5;

std::vector<PodiumParam> c_params(const NamedNumbers& numbers) {
  std::vector<PodiumParam> params;
  for (const auto& [name, value] : numbers) params.push_back({name.c_str(), value});
  return params;
}

}  // namespace

size_t require_room(const Case& test, const Device& device) {
  // The arena and its image; the sealed, the fastest and the reordered outputs.
  const Layout layout(test);
  const size_t needed = 2 * layout.bytes() + 3 * layout.outputs.size(), free = device.free_bytes();
  if (needed > free) {
    throw JudgeError("case {} needs {} for its tensors, and {} has {} free", test.name,
                     byte_size(needed), device.facts().name, byte_size(free));
  }
  return needed;
}

CaseData::CaseData(const Problem& problem, const Case& test, Device& device, uint64_t seed)
    : problem_(problem),
      test_(test),
      device_(device),
      layout_(test),
      image_(device.allocate(layout_.bytes())),
      settings_(test.inputs) {
  device_.fill(image(), kPoison, layout_.outputs.begin);
  device_.fill(image() + layout_.outputs.begin, kOutputGuard, layout_.outputs.size());
  for (const Slot& slot : layout_.slots) {
    if (slot.tensor->role == PODIUM_OUTPUT) {
      device_.fill(image() + slot.data.begin, kPoison, slot.data.size());
    }
  }
  run_problem_code("making weights", nullptr, weight_key(test.name, seed), false,
                   problem_.code().make_weights);
}

Buffer CaseData::new_outputs() const {
  Buffer outputs = device_.allocate(layout_.outputs.size());
  device_.copy(outputs.get(), image() + layout_.outputs.begin, layout_.outputs.size());
  return outputs;
}

std::byte* CaseData::output_data(const Buffer& outputs, const Slot& slot) const {
  return outputs.get() + (slot.data.begin - layout_.outputs.begin);
}

std::byte* CaseData::data_of(const Slot& slot, const Buffer& outputs) const {
  const bool apart = outputs && slot.tensor->role == PODIUM_OUTPUT;
  return apart ? output_data(outputs, slot) : image() + slot.data.begin;
}

void CaseData::make_inputs(const Settings& settings, uint64_t seed) {
  settings_ = settings;
  run_problem_code("making inputs", nullptr, input_key(test_.name, seed), false,
                   problem_.code().make_inputs);
}

Checked CaseData::check(const Buffer& outputs, const std::optional<Key>& sample) {
  PodiumFinding finding{};
  const Stopwatch watch;
  run_problem_code("checking", outputs, sample.value_or(Key{}), sample.has_value(),
                   [&](const PodiumTask* task) { return problem_.code().check(task, &finding); });
  return {finding.passed != 0,
          finding.sampled != 0,
          finding.error,
          finding.limit,
          watch.seconds() * 1e3,
          printable({finding.message, strnlen(finding.message, sizeof finding.message)})};
}

void CaseData::solve(const PodiumSolver& solver, const Buffer& outputs) {
  run_problem_code(solver.name, outputs, Key{}, false,
                   [&](const PodiumTask* task) { return solver.solve(solver.context, task); });
}

std::string CaseData::read(const Slot& slot, const Buffer& outputs) const {
  std::string bytes(slot.data.size(), '\0');
  device_.copy(bytes.data(), data_of(slot, outputs), bytes.size());
  return bytes;
}

template <class Step>
void CaseData::run_problem_code(const char* what, const Buffer& outputs, const Key& key,
                                bool may_sample, const Step& step) {
  std::vector<PodiumTensor> tensors;
  for (const Slot& slot : layout_.slots) tensors.push_back(slot.view(data_of(slot, outputs)));
  std::vector<PodiumSetting> settings;
  for (const auto& [name, text] : settings_) settings.push_back({name.c_str(), text.c_str()});
  const std::vector<PodiumParam> params = c_params(test_.params);
  const std::vector<PodiumParam> tolerances = c_params(problem_.spec().tolerances);

  char message[PODIUM_MESSAGE_BYTES] = {};
  const PodiumCall call{.version = {PODIUM_ABI_MAJOR, PODIUM_ABI_MINOR},
                        .tensors = tensors.data(),
                        .params = params.data(),
                        .tensor_count = static_cast<int32_t>(tensors.size()),
                        .param_count = static_cast<int32_t>(params.size()),
                        .stream = nullptr,
                        .state = nullptr,
                        .message = message};
  const PodiumTask task{.version = call.version,
                        .call = &call,
                        .settings = settings.data(),
                        .tolerances = tolerances.data(),
                        .setting_count = static_cast<int32_t>(settings.size()),
                        .tolerance_count = static_cast<int32_t>(tolerances.size()),
                        .key = {key[0], key[1]},
                        .may_sample = may_sample ? 1 : 0,
                        .reserved = 0};
  if (step(&task) != PODIUM_OK) {
    throw JudgeError("the problem's code failed on case {} ({}): {}", test_.name, what, message);
  }
  device_.synchronize();
}

}  // namespace podium
