#include "judge/layout.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>
#include <random>
#include <set>

#include "worker/first_fit.h"

namespace podium {
namespace {

std::vector<int64_t> random_shape(int64_t smallest) {
  return *rc::gen::container<std::vector<int64_t>>(
      *rc::gen::inRange(0, 5), rc::gen::resize(100, rc::gen::inRange<int64_t>(smallest, 6)));
}

Strided strided(const std::vector<int64_t>& shape) {
  Strided layout{static_cast<int>(shape.size()), 4};
  std::ranges::copy(shape, layout.shape);
  return layout;
}

RC_GTEST_PROP(Layout, TensorsAreAlignedGuardedAndGroupedByRole, ()) {
  Case test;
  test.tensors.resize(*rc::gen::inRange(1, 9));
  for (CaseTensor& tensor : test.tensors) {
    tensor = {"t", *rc::gen::element(PODIUM_INPUT, PODIUM_WEIGHT, PODIUM_OUTPUT),
              *rc::gen::element(PODIUM_F64, PODIUM_BF16, PODIUM_U8), random_shape(0)};
  }
  const Layout layout(test);
  size_t covered = kControlBytes;
  for (const Slot& slot : layout.slots) {
    const PodiumRole role = slot.tensor->role;
    const Range group = role == PODIUM_INPUT    ? layout.inputs
                        : role == PODIUM_WEIGHT ? layout.weights
                                                : layout.outputs;
    RC_ASSERT(slot.data.begin % kTensorAlignment == 0U && slot.data.size() == slot.tensor->bytes());
    RC_ASSERT(slot.data.begin - slot.guarded.begin >= kGuardBytes);
    RC_ASSERT(slot.guarded.end - slot.data.end >= kGuardBytes);
    RC_ASSERT(group.begin <= slot.guarded.begin && slot.guarded.end <= group.end);
    RC_ASSERT(&layout.slot_at(slot.guarded.begin) == &slot);
    RC_ASSERT(&layout.slot_at(slot.guarded.end - 1) == &slot);
    covered += slot.guarded.size();
  }
  RC_ASSERT(covered == layout.bytes());

  for (const Range range : layout.untouched()) covered -= range.size();
  for (const Slot& slot : layout.slots)
    covered -= slot.tensor->role == PODIUM_OUTPUT ? slot.data.size() : 0;
  RC_ASSERT(covered == kControlBytes);
}

RC_GTEST_PROP(FirstFit, RangesNeverOverlapAndFreedRoomIsUsedAgain, ()) {
  constexpr size_t kSize = 1 << 14;
  FirstFit heap(kSize);
  std::map<size_t, size_t> live;
  for (int step = 0; step < 50; ++step) {
    const size_t bytes = *rc::gen::resize(100, rc::gen::inRange<size_t>(1, 4000));
    if (const auto start = heap.allocate(bytes)) {
      RC_ASSERT(*start % FirstFit::kAlignment == 0U && *start + bytes <= kSize);
      for (const auto& [begin, end] : live) RC_ASSERT(end <= *start || *start + bytes <= begin);
      live[*start] = *start + bytes;
    } else {
      const size_t chosen =
          std::next(live.begin(), *rc::gen::inRange<ptrdiff_t>(0, std::ssize(live)))->first;
      RC_ASSERT(heap.release(chosen) && !heap.release(chosen));
      live.erase(chosen);
    }
  }
  for (const auto& [begin, end] : live) heap.release(begin);
  RC_ASSERT(heap.allocate(kSize).value_or(1) == 0U);
}

RC_GTEST_PROP(Strided, EveryOrderOfTheAxesIsAccepted, (unsigned seed)) {
  Strided layout = strided(random_shape(1));
  std::vector<int> order(layout.rank);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  int64_t stride = 1;
  for (const int axis : order)
    layout.strides[axis] = std::exchange(stride, stride * layout.shape[axis]);
  RC_ASSERT(layout.is_permutation());
}

RC_GTEST_PROP(Strided, AcceptedStridesReachEveryElementOnceAndNothingElse, ()) {
  Strided layout = strided(random_shape(1));
  for (int axis = 0; axis < layout.rank; ++axis) layout.strides[axis] = *rc::gen::inRange(-2, 8);
  std::set<int64_t> offsets;
  for (int64_t i = 0; i < layout.count(); ++i) offsets.insert(layout.offset_of(i));
  const bool one_to_one = std::ssize(offsets) == layout.count() && *offsets.begin() == 0 &&
                          *offsets.rbegin() == layout.count() - 1;
  RC_ASSERT(layout.is_permutation() == one_to_one);
}

}  // namespace
}  // namespace podium
