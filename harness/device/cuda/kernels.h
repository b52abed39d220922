// The judge's own kernels. Each function enqueues one.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "device/strided.h"

namespace podium::cuda {

inline constexpr uint64_t kNoDifference = ~uint64_t{0};

// Writes the GPU's nanosecond clock.
void stamp(cudaStream_t stream, uint64_t* at_ns);

// Holds the stream until the host writes `value` to `flag`, or a millisecond has passed.
void hold(cudaStream_t stream, const uint32_t* flag, uint32_t value);

// Both addresses are multiples of 16.
void copy(cudaStream_t stream, std::byte* to, const std::byte* from, size_t bytes);

// Pulls `zeros` through the L2 cache. The address and size are multiples of 16.
void read_through(cudaStream_t stream, std::byte* zeros, size_t bytes);

// Lowers *first to the first offset in [begin, end) at which a and b differ. `a`, `b` and `end` are
// multiples of 16.
void find_difference(cudaStream_t stream, const std::byte* a, const std::byte* b, size_t begin,
                     size_t end, uint64_t* first);

void gather(cudaStream_t stream, std::byte* to, const std::byte* from, const Strided& layout);

}  // namespace podium::cuda
