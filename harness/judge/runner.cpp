#include "judge/runner.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"

namespace podium {
namespace {

constexpr int kNullWarmUps = 20, kNullSamples = 41, kCalibrations = 3;
constexpr double kNullTimeLimitSeconds = 60;

// An entry that synchronises can never finish enqueueing, so after a few calls we stop hoping.
constexpr double kArmingSeconds = 0.025, kHopelessArmingSeconds = 0.002;
constexpr int kHopefulCalls = 3;
constexpr double kLeastFrozenSeconds = 0.1, kFrozenOverSlowest = 4;

CaseMessage describe_case(const CaseData& data) {
  CaseMessage message{};
  for (const Slot& slot : data.layout().slots) {
    CaseMessage::Tensor& tensor = message.tensors[message.tensor_count++];
    slot.tensor->name.copy(tensor.name, kNameBytes - 1);
    tensor.offset = slot.data.begin;
    tensor.view = slot.view(nullptr);
    tensor.view.name = nullptr;
  }
  for (const auto& [name, value] : data.test().params) {
    CaseMessage::Param& param = message.params[message.param_count++];
    name.copy(param.name, kNameBytes - 1);
    param.value = value;
  }
  return message;
}

Fault stray_write(const Layout& layout, size_t offset) {
  const Slot& slot = layout.slot_at(offset);
  const bool inside = offset >= slot.data.begin && offset < slot.data.end;
  return {Verdict::kRuleViolation,
          fmt::format("the entry changed {}; {}", slot.describe(offset),
                      inside ? "inputs and weights are read-only" : "that is out of bounds")};
}

}  // namespace

Runner::Runner(Paths paths, Device& device, Options options)
    : paths_(std::move(paths)), device_(device), options_(std::move(options)) {}

std::optional<Fault> Runner::load() {
  if (worker_) return std::nullopt;
  worker_ = std::make_unique<WorkerProcess>(paths_, device_, options_.program);
  for (int attempt = 0; options_.timed && attempt < kCalibrations; ++attempt) {
    null_ = calibrate(*worker_);
    if (null_is_steady()) break;
  }
  return finish(Order::kLoad, nullptr);
}

Interval Runner::calibrate(WorkerProcess& worker) const {
  std::vector<double> windows_us;
  for (int i = 0; i < kNullWarmUps + kNullSamples; ++i) {
    Window window;
    window.number = worker.order(Order::kNullCall, kNullTimeLimitSeconds);
    window.image = window.arena = worker.arena();  // All ranges are empty.
    window.arming_patience_s = window.frozen_patience_s = kNullTimeLimitSeconds;
    const auto result = device_.run_window(window, worker);
    if (!result) throw JudgeError("the clock could not be calibrated: {}", worker.fault().message);
    if (i >= kNullWarmUps) windows_us.push_back(result->window_us);
  }
  return median_interval(windows_us);
}

bool Runner::is_steady(const Interval& null) const {
  // A CPU is always shared, and its cases are long enough to bear that.
  return device_.facts().kind == DeviceKind::kCpu ||
         null.high - null.low <= device_.clock().cheat_bound_us;
}

bool Runner::confirm_null() const {
  WorkerProgram program = options_.program;
  program.heap = {kControlBytes, kControlBytes};
  WorkerProcess witness(paths_, device_, program);
  const Interval again = calibrate(witness);
  return is_steady(again) &&
         std::abs(again.median - null_.median) <= device_.clock().cheat_bound_us;
}

std::optional<Fault> Runner::set_up(const CaseData& data) {
  const Range all{kControlBytes, data.layout().bytes()};
  device_.copy(worker_->arena() + all.begin, data.image() + all.begin, all.size());
  slowest_window_us_ = 0;
  assisted_in_a_row_ = calls_ = 0;
  const CaseMessage message = describe_case(data);
  return finish(Order::kSetUp, &message);
}

std::variant<CallResult, Fault> Runner::call(const CaseData& data, const Buffer& sealed) {
  const Layout& layout = data.layout();
  Window window;
  window.arena = worker_->arena();
  window.image = data.image();
  window.fresh = {layout.inputs.begin, layout.outputs.end};
  window.untouched = layout.untouched();
  window.outputs_may_move = options_.program.heap.size() > 0;
  window.seals = [&] {
    std::vector<Seal> seals;
    for (size_t i = 0; i < layout.slots.size(); ++i) {
      const Slot& slot = layout.slots[i];
      if (slot.tensor->role != PODIUM_OUTPUT) continue;
      const auto place = window.outputs_may_move ? stated_place(layout, i) : std::nullopt;
      seals.push_back({place.value_or(slot.data), data.output_data(sealed, slot)});
    }
    return seals;
  };
  window.arming_patience_s =
      assisted_in_a_row_ < kHopefulCalls ? kArmingSeconds : kHopelessArmingSeconds;
  window.frozen_patience_s = kLeastFrozenSeconds + kFrozenOverSlowest * slowest_window_us_ / 1e6;
  const double patience = calls_ == 0 ? options_.program.first_time_factor : 1;
  window.number = worker_->order(calls_++ < kWarmUps ? Order::kWarmUp : Order::kCall,
                                 patience * options_.time_limit_s);

  const std::optional<WindowResult> result = device_.run_window(window, *worker_);
  if (!result) return bury_worker();
  slowest_window_us_ = std::max(slowest_window_us_, result->window_us);
  assisted_in_a_row_ = result->host_assisted ? assisted_in_a_row_ + 1 : 0;

  if (result->first_changed) return stray_write(layout, *result->first_changed);
  if (auto fault = make_row_major(data, sealed)) return *fault;
  return CallResult{*result, worker_->last_reply().events_us};
}

std::optional<Range> Runner::stated_place(const Layout& layout, size_t slot) const {
  const Range own = layout.slots[slot].data, heap = options_.program.heap;
  const uint64_t offset = worker_->last_reply().offsets[slot];
  const bool in_heap = offset >= heap.begin && offset <= heap.end &&
                       own.size() <= heap.end - offset && offset % kOutputAlignment == 0;
  if (offset != own.begin && !in_heap) return std::nullopt;
  return Range{offset, offset + own.size()};
}

std::optional<Fault> Runner::make_row_major(const CaseData& data, const Buffer& sealed) {
  const Layout& layout = data.layout();
  for (size_t i = 0; i < layout.slots.size(); ++i) {
    const Slot& slot = layout.slots[i];
    if (slot.tensor->role != PODIUM_OUTPUT) continue;
    if (!stated_place(layout, i)) {
      return Fault{
          Verdict::kRuleViolation,
          fmt::format("the address stated for {} is not one that it may have", slot.tensor->name)};
    }
    const PodiumTensor row_major = slot.view(data.output_data(sealed, slot));
    Strided stated{row_major.rank, static_cast<int64_t>(slot.tensor->element_bytes())};
    std::copy_n(row_major.shape, stated.rank, stated.shape);
    std::copy_n(worker_->last_reply().strides[i], stated.rank, stated.strides);
    if (std::equal(stated.strides, stated.strides + stated.rank, row_major.strides)) continue;
    if (!stated.is_permutation()) {
      return Fault{Verdict::kRuleViolation,
                   fmt::format("the strides stated for {} are not a permutation of its axes",
                               slot.tensor->name)};
    }
    const Buffer reordered = device_.allocate(slot.data.size());
    device_.gather(reordered.get(), data.output_data(sealed, slot), stated);
    device_.copy(row_major.data, reordered.get(), slot.data.size());
  }
  return std::nullopt;
}

std::optional<Fault> Runner::finish(Order order, const CaseMessage* details) {
  worker_->order(order, options_.program.first_time_factor * options_.time_limit_s, details);
  if (worker_->wait_for(Stage::kFinished, Peer::kUntilTimeLimit) == Peer::Wait::kGone) {
    return bury_worker();
  }
  return std::nullopt;
}

Fault Runner::bury_worker() {
  Fault fault = worker_->fault();
  dead_workers_output_ += worker_->take_output();
  worker_.reset();
  device_.synchronize();  // A failing GPU is our fault, not the entry's: this throws.
  return fault;
}

std::string Runner::take_output() {
  return std::exchange(dead_workers_output_, "") + (worker_ ? worker_->take_output() : "");
}

}  // namespace podium
