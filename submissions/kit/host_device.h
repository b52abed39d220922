// Marks index arithmetic that kernels use and that plain C++ tests check.
#pragma once

#ifdef __CUDACC__
#define KIT_HD __host__ __device__ __forceinline__
#else
#define KIT_HD inline
#endif

namespace kit {

// std::min and std::max are not device functions.
KIT_HD constexpr int smaller(int a, int b) { return a < b ? a : b; }
KIT_HD constexpr int larger(int a, int b) { return a < b ? b : a; }

}  // namespace kit
