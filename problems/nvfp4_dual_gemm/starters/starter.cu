// The dual GEMM in CUDA, one warp a value. `podium show nvfp4_dual_gemm` has the statement.
#include <podium/entry.h>

#include <string>

struct Operand {
  const podium::e2m1x2* codes;
  const podium::e4m3* scales;

  Operand(const podium::Call& call, const std::string& name)
      : codes(call.input<podium::e2m1x2>(name).data),
        scales(call.input<podium::e4m3>("sf" + name).data) {}

  // Value i of [l, rows, k].
  __device__ float operator[](int64_t i) const { return codes[i >> 1][i & 1] * scales[i >> 4]; }
};

__global__ void gated_dots(Operand a, Operand b1, Operand b2, podium::f16* c, int64_t m, int64_t n,
                           int64_t k) {
  const int64_t a_row = blockIdx.x / n, b_row = a_row / m * n + blockIdx.x % n;
  float x = 0, y = 0;
  for (int j = threadIdx.x; j < k; j += 32) {
    x += a[a_row * k + j] * b1[b_row * k + j];
    y += a[a_row * k + j] * b2[b_row * k + j];
  }
  for (int gap = 16; gap > 0; gap /= 2) {
    x += __shfl_xor_sync(~0U, x, gap);
    y += __shfl_xor_sync(~0U, y, gap);
  }
  if (threadIdx.x == 0) c[blockIdx.x] = podium::f16(x / (1 + expf(-x)) * y);
}

void dual_gemm(const podium::Call& call) {
  const auto c = call.output<podium::f16>("c");
  gated_dots<<<c.size(), 32, 0, call.stream()>>>(Operand(call, "a"), Operand(call, "b1"),
                                                 Operand(call, "b2"), c.data, call.param("m"),
                                                 call.param("n"), call.param("k"));
}

PODIUM_ENTRY(dual_gemm)
