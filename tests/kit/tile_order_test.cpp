#include <gtest/gtest.h>
#include <kit/tile_order.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <functional>
#include <queue>
#include <set>
#include <utility>
#include <vector>

namespace {

struct Shape {
  int groups, tiles, section;

  kit::TileOrder order() const { return {groups, tiles, section}; }
};

// Sections of 0 and of more than all the groups are legal requests.
Shape any_shape() {
  return {*rc::gen::inRange(1, 70), *rc::gen::inRange(1, 40), *rc::gen::inRange(0, 80)};
}

RC_GTEST_PROP(TileOrder, VisitsEveryTileOnce, ()) {
  const Shape shape = any_shape();
  const kit::TileOrder order = shape.order();
  std::set<std::pair<int, int>> seen;
  for (int ticket = 0; ticket < order.count(); ++ticket) {
    const auto [group, tile] = order[ticket];
    RC_ASSERT(0 <= group && group < shape.groups);
    RC_ASSERT(0 <= tile && tile < shape.tiles);
    seen.emplace(group, tile);
  }
  RC_ASSERT(order.count() == shape.groups * shape.tiles);
  RC_ASSERT(static_cast<int>(seen.size()) == order.count());
}

RC_GTEST_PROP(TileOrder, TakesEachGroupFromItsLastTileToItsFirst, ()) {
  const Shape shape = any_shape();
  const kit::TileOrder order = shape.order();
  std::vector<int> previous(shape.groups, shape.tiles);
  for (int ticket = 0; ticket < order.count(); ++ticket) {
    const auto [group, tile] = order[ticket];
    RC_ASSERT(tile == previous[group] - 1);
    previous[group] = tile;
  }
}

RC_GTEST_PROP(TileOrder, KeepsUnderTwoSectionsOfGroupsOpen, ()) {
  const Shape shape = any_shape();
  const kit::TileOrder order = shape.order();
  std::set<int> open;
  for (int ticket = 0; ticket < order.count(); ++ticket) {
    const auto [group, tile] = order[ticket];
    open.insert(group);
    RC_ASSERT(static_cast<int>(open.size()) < 2 * std::max(shape.section, 1));
    if (tile == 0) open.erase(group);
  }
}

// When the last of `workers` finishes, over the mean, if tile t costs t + 1 as under a causal mask.
double causal_imbalance(const kit::TileOrder& order, int workers) {
  std::priority_queue<int, std::vector<int>, std::greater<>> free_at({}, std::vector<int>(workers));
  int total = 0, last = 0;
  for (int ticket = 0; ticket < order.count(); ++ticket) {
    const int cost = order[ticket].tile + 1, end = free_at.top() + cost;
    free_at.pop();
    free_at.push(end);
    total += cost;
    last = std::max(last, end);
  }
  return static_cast<double>(last) * workers / total;
}

TEST(TileOrder, SectionsEvenOutCausalTilesOnAnH100) {
  EXPECT_LT(causal_imbalance({64, 32, 8}, 132), 1.015);
  EXPECT_LT(causal_imbalance({16, 128, 2}, 132), 1.015);
  EXPECT_GT(causal_imbalance({64, 32, 1}, 132), 1.04);
}

}  // namespace
