// Checked CUDA calls, and the few driver functions that the runtime lacks. They are looked up when
// first used, so podium starts on a machine with no driver.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "device/device.h"

namespace podium::cuda {

void check(cudaError_t status, const char* what);

using Stream = std::shared_ptr<CUstream_st>;
Stream create_stream();  // It does not synchronise with the default stream.

// Stream memory operations: the GPU's front end runs them, with no kernel.
void enqueue_wait(cudaStream_t stream, std::byte* word, uint32_t value);
void enqueue_write(cudaStream_t stream, std::byte* word, uint32_t value);

Arena export_arena(int device, size_t bytes);
Buffer import_arena(int device, int fd, size_t bytes);

DeviceFacts read_facts(int device);

}  // namespace podium::cuda
