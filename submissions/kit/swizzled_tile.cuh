// A tile of 16-bit values in shared memory, in the layout that TMA writes and wgmma reads.
//
// The columns are cut into panels of 64, so that a row of a panel takes 128 bytes. Within a row,
// the 16-byte chunk c sits at position c ^ (row % 8), which spreads a column over all the banks.
#pragma once

#include <kit/tma.cuh>
#include <kit/warp.cuh>
#include <kit/wgmma.cuh>

#include <cstdint>

namespace kit {

inline constexpr int kPanelColumns = 64;

template <int kRows, int kColumns>
struct alignas(1024) SwizzledTile {
  static_assert(kRows % 8 == 0, "the swizzle repeats every 8 rows: round kRows up");
  static_assert(kColumns % kPanelColumns == 0, "a tile holds whole panels: round kColumns up");
  static constexpr int kPanels = kColumns / kPanelColumns;
  static constexpr int kRowBytes = 128, kPanelBytes = kRows * kRowBytes;

  uint16_t panels[kPanels][kRows][kPanelColumns];

  // One thread fills the tile from a map whose box is one panel. `barrier` must expect its size.
  __device__ __forceinline__ void load(const CUtensorMap& map, BoxOrigin at, Mbarrier& barrier) {
#pragma unroll
    for (int panel = 0; panel < kPanels; ++panel, at.x += kPanelColumns) {
      ptx::tma_load(panels[panel], map, at, barrier);
    }
  }

  __device__ __forceinline__ void store(const CUtensorMap& map, BoxOrigin at) const {
#pragma unroll
    for (int panel = 0; panel < kPanels; ++panel, at.x += kPanelColumns) {
      ptx::tma_store(map, at, panels[panel]);
    }
  }

  // The wgmma operand whose products run along a row: the rows from `first_row` (a multiple of
  // 8), and columns [16 slice, 16 slice + 16).
  __device__ __forceinline__ MatrixDescriptor columns_operand(int first_row, int slice) const {
    return MatrixDescriptor::swizzled(ptx::shared_address(this), kPanelBytes)
        .advanced(slice / 4 * kPanelBytes + first_row * kRowBytes + slice % 4 * 32);
  }

  // The transposed operand, whose products run down a column: rows [16 slice, 16 slice + 16).
  __device__ __forceinline__ MatrixDescriptor rows_operand(int slice) const {
    return MatrixDescriptor::swizzled(ptx::shared_address(this), kPanelBytes)
        .advanced(slice * 16 * kRowBytes);
  }

  // This lane's address for load_matrices or store_matrices on the 16x16 block at `first_row` (a
  // multiple of 16) and column 16 slice. The registers are then in wgmma's A and accumulator order.
  __device__ __forceinline__ uint32_t fragment_address(int first_row, int slice) const {
    const int lane = lane_index();
    const int chunk = (slice % 4 * 2 + lane / 16) ^ (lane % 8);
    return ptx::shared_address(this) + slice / 4 * kPanelBytes +
           (first_row + lane % 16) * kRowBytes + chunk * 16;
  }
};

}  // namespace kit
