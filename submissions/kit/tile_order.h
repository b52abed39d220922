// The order in which a persistent grid takes its tiles.
//
// Tiles come in groups that share operands, such as the query tiles of one attention head, and a
// group's later tiles may cost more. Taking the dearest first lets the cheap ones even out the end,
// but doing so over all groups at once would need all their operands in L2. So the groups are cut
// into sections, and each section is taken from its last tiles to its first.
#pragma once

#include <kit/host_device.h>

namespace kit {

struct TileIndex {
  int group;
  int tile;
};

class TileOrder {
 public:
  TileOrder() = default;
  KIT_HD TileOrder(int groups, int tiles_per_group, int groups_per_section)
      : groups_(groups),
        tiles_(tiles_per_group),
        section_groups_(larger(1, smaller(groups_per_section, groups))),
        last_section_(groups / section_groups_ - 1) {}

  KIT_HD int count() const { return groups_ * tiles_; }

  // 0 <= ticket < count(). Groups left over join the last section, where evening out matters most.
  KIT_HD TileIndex operator[](int ticket) const {
    const int section = smaller(ticket / (section_groups_ * tiles_), last_section_);
    const int first_group = section * section_groups_;
    const int width = section == last_section_ ? groups_ - first_group : section_groups_;
    const int within = ticket - first_group * tiles_;
    return {first_group + within % width, tiles_ - 1 - within / width};
  }

 private:
  int groups_, tiles_, section_groups_, last_section_;
};

}  // namespace kit
