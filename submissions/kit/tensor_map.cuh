// Builds TMA tensor maps on the host, without linking the driver library.
#pragma once

#include <cuda.h>
#include <kit/runtime.cuh>

#include <iterator>
#include <stdexcept>
#include <string>

namespace kit {

// Axes run from the innermost, which is contiguous. Give an unused axis the size 1.
struct TensorLayout {
  CUtensorMapDataType type;
  const void* data;            // 16-byte aligned.
  cuuint64_t sizes[4];         // In elements.
  cuuint64_t stride_bytes[3];  // Of axes 1 to 3; multiples of 16.
};

// A map whose box is `box_rows` rows of `box_columns` elements, for <kit/swizzled_tile.cuh>: a row
// of the box must take 128 bytes.
inline CUtensorMap make_swizzled_map(const TensorLayout& tensor, unsigned box_columns,
                                     unsigned box_rows) {
  static const auto encode = [] {
    void* function = nullptr;
    check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                           cudaEnableDefault),
          "looking up cuTensorMapEncodeTiled");
    if (function == nullptr) throw std::runtime_error("the driver has no cuTensorMapEncodeTiled");
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(function);
  }();

  const cuuint32_t box[] = {box_columns, box_rows, 1, 1};
  const cuuint32_t element_steps[] = {1, 1, 1, 1};
  CUtensorMap map;
  const CUresult status =
      encode(&map, tensor.type, std::size(tensor.sizes), const_cast<void*>(tensor.data),
             tensor.sizes, tensor.stride_bytes, box, element_steps, CU_TENSOR_MAP_INTERLEAVE_NONE,
             CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw std::runtime_error("cuTensorMapEncodeTiled failed with error " + std::to_string(status) +
                             ": the address and strides must be multiples of 16 bytes");
  }
  return map;
}

}  // namespace kit
