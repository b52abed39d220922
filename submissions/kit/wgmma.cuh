// Warpgroup matrix products: D[64, N] (+)= A[64, 16] B[16, N], bf16 in, fp32 out, asynchronous.
//
// Warp w of the warpgroup holds rows [16 w, 16 w + 16) of A and D. Element i of a lane's D is
//   row lane / 4 + 8 (i / 2 % 2), column 8 (i / 4) + 2 (lane % 4) + i % 2,
// and A's four registers hold the first eight such elements in pairs. So an accumulator, packed two
// by two, is the A operand of the next product.
//
// The order is: wgmma_fence, products, wgmma_commit, wgmma_wait, pin on the registers involved.
#pragma once

#include <cstdint>

namespace kit {

// Says where an operand lies in shared memory.
struct MatrixDescriptor {
  uint32_t low, high;

  // For the 128-byte swizzle, whose groups of 8 rows are 1,024 bytes apart. Fields count 16 bytes.
  __device__ __forceinline__ static MatrixDescriptor swizzled(uint32_t address, int panel_bytes) {
    constexpr uint32_t kAddressMask = 0x3ffff, kRowGroupBytes = 1024, kSwizzle128 = 1;
    return {(address & kAddressMask) / 16 | (panel_bytes / 16) << 16,
            kRowGroupBytes / 16 | kSwizzle128 << 30};
  }

  __device__ __forceinline__ MatrixDescriptor advanced(uint32_t bytes) const {
    return {low + bytes / 16, high};
  }

  // Moves the first panel forward and leaves the second where it is.
  __device__ __forceinline__ MatrixDescriptor first_panel_advanced(uint32_t bytes) const {
    return {low + bytes / 16 * (1U - (1U << 16)), high};
  }
};

// Which axis of B is contiguous in shared memory: the inner one, which is summed over, or N.
enum class Contiguous { kInner = 0, kOuter = 1 };

namespace ptx {

// Orders earlier register accesses before the products that follow.
__device__ __forceinline__ void wgmma_fence() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

// Closes a group of products.
__device__ __forceinline__ void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Waits for all but the last kPending groups.
template <int kPending>
__device__ __forceinline__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
}

// Emits nothing, but stops the compiler from moving uses of these registers across a fence or wait.
template <int kCount>
__device__ __forceinline__ void pin(float (&registers)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+f"(registers[i])::"memory");
}

template <int kCount>
__device__ __forceinline__ void pin(uint32_t (&registers)[kCount]) {
#pragma unroll
  for (int i = 0; i < kCount; ++i) asm volatile("" : "+r"(registers[i])::"memory");
}

// PTX names every accumulator register, so each N needs its own text.
// clang-format off
#define KIT_D4(i) "+f"(d[i]), "+f"(d[(i) + 1]), "+f"(d[(i) + 2]), "+f"(d[(i) + 3])
#define KIT_D16(i) KIT_D4(i), KIT_D4((i) + 4), KIT_D4((i) + 8), KIT_D4((i) + 12)
#define KIT_D32(i) KIT_D16(i), KIT_D16((i) + 16)
#define KIT_NAMES24 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, " \
                    "%12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, %23"
#define KIT_NAMES32 KIT_NAMES24 ", %24, %25, %26, %27, %28, %29, %30, %31"
#define KIT_NAMES36 KIT_NAMES32 ", %32, %33, %34, %35"
#define KIT_NAMES64 KIT_NAMES36 ", %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, " \
                    "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define KIT_WGMMA(n, d_names, a_names, b_names, accumulate_name, layout_name, ...)             \
  asm volatile("{ .reg .pred p; .reg .b64 b;\n"                                                \
               "setp.ne.u32 p, " accumulate_name ", 0; mov.b64 b, {" b_names "};\n"            \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 {" d_names "}, {"     \
               a_names "}, b, p, 1, 1, " layout_name "; }"                                     \
               : __VA_ARGS__                                                                   \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.low), "r"(b.high),          \
                 "r"(static_cast<uint32_t>(accumulate)), "n"(static_cast<int>(kLayout)))

// D = A B, or D += A B if `accumulate`, with A in the registers a[0..3]. N is 2 kCount.
template <Contiguous kLayout, int kCount>
__device__ __forceinline__ void wgmma(float (&d)[kCount], const uint32_t* a, MatrixDescriptor b,
                                      bool accumulate) {
  if constexpr (kCount == 24) {
    KIT_WGMMA(48, KIT_NAMES24, "%24, %25, %26, %27", "%28, %29", "%30", "%31",
              KIT_D16(0), KIT_D4(16), KIT_D4(20));
  } else if constexpr (kCount == 32) {
    KIT_WGMMA(64, KIT_NAMES32, "%32, %33, %34, %35", "%36, %37", "%38", "%39", KIT_D32(0));
  } else if constexpr (kCount == 36) {
    KIT_WGMMA(72, KIT_NAMES36, "%36, %37, %38, %39", "%40, %41", "%42", "%43",
              KIT_D32(0), KIT_D4(32));
  } else {
    static_assert(kCount == 64, "wgmma is spelled out for N = 48, 64, 72 and 128: add this N");
    KIT_WGMMA(128, KIT_NAMES64, "%64, %65, %66, %67", "%68, %69", "%70", "%71",
              KIT_D32(0), KIT_D32(32));
  }
}
// clang-format on

#undef KIT_WGMMA
#undef KIT_NAMES64
#undef KIT_NAMES36
#undef KIT_NAMES32
#undef KIT_NAMES24
#undef KIT_D32
#undef KIT_D16
#undef KIT_D4

}  // namespace ptx
}  // namespace kit
