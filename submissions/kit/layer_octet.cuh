// What element-wise kernels are written with: a thread owns eight neighbouring values, which is one
// 16-byte access in bf16, and computes on them in float32.
#pragma once

#include <cuda_bf16.h>

#include <cstdint>
#include <kit/runtime.cuh>

namespace kit {

// Every pointer must be 16-byte aligned.
struct Octet {
  static constexpr int kSize = 8;
  float values[kSize];

  __device__ float& operator[](int i) { return values[i]; }
  __device__ float operator[](int i) const { return values[i]; }

  __device__ static Octet load(const float* from) {
    const float4 low = reinterpret_cast<const float4*>(from)[0],
                 high = reinterpret_cast<const float4*>(from)[1];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
  }

  __device__ static Octet load(const __nv_bfloat16* from) {
    const uint4 words = *reinterpret_cast<const uint4*>(from);
    const auto low = [](uint32_t word) { return __uint_as_float(word << 16); };
    const auto high = [](uint32_t word) { return __uint_as_float(word & 0xffff0000U); };
    return {{low(words.x), high(words.x), low(words.y), high(words.y), low(words.z), high(words.z),
             low(words.w), high(words.w)}};
  }

  __device__ void store(float* to) const {
    reinterpret_cast<float4*>(to)[0] = make_float4(values[0], values[1], values[2], values[3]);
    reinterpret_cast<float4*>(to)[1] = make_float4(values[4], values[5], values[6], values[7]);
  }

  __device__ void store(__nv_bfloat16* to) const {
    const auto pack = [&](int i) {
      const __nv_bfloat162_raw pair = __floats2bfloat162_rn(values[i], values[i + 1]);
      return uint32_t{pair.x} | uint32_t{pair.y} << 16;
    };
    *reinterpret_cast<uint4*>(to) = make_uint4(pack(0), pack(2), pack(4), pack(6));
  }

  // These plus bias[at...]. A null bias is zeros.
  __device__ Octet plus(const float* bias, int at) const {
    if (bias == nullptr) return *this;
    Octet sum = load(bias + at);
    for (int i = 0; i < kSize; ++i) sum[i] += values[i];
    return sum;
  }
};

namespace detail {

constexpr int kEachThreads = 256;

template <class Body>
__global__ void __launch_bounds__(kEachThreads) each(int count, int step, Body body) {
  const int i = blockIdx.x * kEachThreads + threadIdx.x;
  if (i < count) body(i * step);
}

}  // namespace detail

// Runs body(i) on the device for i = 0, step, 2 step, ... below `end`. A lambda as the body needs
// the flag --extended-lambda.
template <class Body>
void for_each(cudaStream_t stream, int end, int step, Body body) {
  const int count = ceil_div(end, step);
  detail::each<<<ceil_div(count, detail::kEachThreads), detail::kEachThreads, 0, stream>>>(
      count, step, body);
  check(cudaGetLastError(), "element-wise launch");
}

}  // namespace kit
