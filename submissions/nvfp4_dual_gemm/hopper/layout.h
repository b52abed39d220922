// Tile sizes, and the index arithmetic of scales, codes and staged results.
#pragma once

#include <kit/host_device.h>

namespace dual_gemm {

inline constexpr int kTileM = 128;     // Rows of c that a block owns.
inline constexpr int kConsumerN = 32;  // Columns of c that a consumer warpgroup owns, 8 a warp.

// A panel is a tile's rows of A in fp16, over this much of k. It is laid out [chunk][row], with
// 8 values in a 16-byte chunk: wgmma's unswizzled order, in which a thread can write a row.
inline constexpr int kPanelK = 64;
inline constexpr int kPanelChunks = kPanelK / 8;
inline constexpr int kPartRows = 32;  // One warp decodes a part of a panel.
inline constexpr int kPanelParts = kTileM / kPartRows;

// A stage is one load of codes and scales, 128 bytes of codes a row.
inline constexpr int kStagePanels = 4;
inline constexpr int kStageK = kStagePanels * kPanelK;
inline constexpr int kStageRowBytes = kStageK / 2;

// In the `_permuted` tensors, a block of rows keeps its scales of a panel in consecutive words, one
// a row.
inline constexpr int kScaleBlockRows = 128;
KIT_HD constexpr unsigned scale_word(unsigned row) {
  return row % 32 * 4 + row % kScaleBlockRows / 32;
}

// The byte offset of a 16-byte chunk in a stage's codes, as TMA swizzles them.
KIT_HD constexpr unsigned swizzled_offset(unsigned row, unsigned chunk) {
  return row * kStageRowBytes + (chunk ^ row % 8) * 16;
}

// The row that a warpgroup's thread decodes from shared memory. Eight neighbouring lanes have
// neighbouring rows, and a warp's scales are 32 consecutive words, so no bank is in conflict.
KIT_HD constexpr unsigned first_stage_row(unsigned thread) {
  return thread % 8 + thread / 32 * 8 + thread / 8 % 4 * 32;
}

// Where warp 0 to 3 of a consumer stages its 8 columns of a row of c, in bytes. The twist lets
// neighbouring lanes read a row from all four warps without a bank conflict.
KIT_HD constexpr unsigned staged_offset(unsigned row, unsigned warp) {
  return (row ^ 2 * warp) * 16;
}

}  // namespace dual_gemm
