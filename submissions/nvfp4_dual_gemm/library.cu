// The dual GEMM as a graph of three steps: expand to fp16, one cuBLAS product with B1 stacked on
// B2, and the gate. The products stay in fp32, because fp16 would miss the tolerance.
// podium: link cublas
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <podium/entry.h>

#include <algorithm>
#include <kit/blas.cuh>
#include <kit/graph.cuh>

namespace {

constexpr int kThreads = 256;

// One operand, in words of eight codes. Matrices of `values` are `stride` words apart.
struct Expansion {
  const uint32_t* codes;
  const uint8_t* scales;
  uint4* values;
  int64_t words_per_matrix, stride;
};

struct Expansions {
  Expansion of[3];
};

// The codes in bits 0-3 and 16-19. A code placed in fp16's bits 15 and 11-9 is its value / 2^14.
__device__ uint32_t expand_pair(uint32_t codes, const __half2& scale) {
  const uint32_t tiny = (codes & 0x00080008U) << 12 | (codes & 0x00070007U) << 9;
  const __half2_raw values =
      __half2(podium::bit_cast<__half2_raw>(tiny)) * __float2half2_rn(0x1p14F) * scale;
  return podium::bit_cast<uint32_t>(values);
}

// Each word's values come out in the order 0, 4, 1, 5, 2, 6, 3, 7. That is the same for A and B,
// so the products do not change.
__global__ void expand(const __grid_constant__ Expansions all, int matrices) {
  const Expansion& operand = all.of[blockIdx.y];
  for (int64_t matrix = blockIdx.z; matrix < matrices; matrix += gridDim.z) {
    for (int64_t i = blockIdx.x * kThreads + threadIdx.x; i < operand.words_per_matrix;
         i += gridDim.x * kThreads) {
      const int64_t word = matrix * operand.words_per_matrix + i;
      const uint32_t codes = operand.codes[word];
      const __half2 scale =
          __half2half2(__nv_cvt_fp8_to_halfraw(operand.scales[word / 2], __NV_E4M3));
      operand.values[matrix * operand.stride + i] = {
          expand_pair(codes, scale), expand_pair(codes >> 4, scale), expand_pair(codes >> 8, scale),
          expand_pair(codes >> 12, scale)};
    }
  }
}

// products: [l m, 2 n]. c: [l m, n]. One block a row.
__global__ void gate(const float* __restrict__ products, __half* __restrict__ c, int n) {
  const int64_t start = int64_t{blockIdx.x} * n;
#pragma unroll 4
  for (int col = threadIdx.x; col < n; col += blockDim.x) {
    const float x = products[2 * start + col], y = products[2 * start + n + col];
    c[start + col] = __float2half(x / (1 + __expf(-x)) * y);
  }
}

class DualGemm {
 public:
  explicit DualGemm(const podium::Call& call)
      : l_(call.param("l")),
        m_(call.param("m")),
        n_(call.param("n")),
        k_(call.param("k")),
        a_(l_ * m_ * k_),
        b_(l_ * 2 * n_ * k_),
        products_(l_ * m_ * 2 * n_),
        blas_(call.stream()),
        graph_([&](cudaStream_t stream) { enqueue(call, stream); }) {}

  void run(const podium::Call& call) const { graph_.launch(call.stream()); }

 private:
  Expansion expansion(const podium::Call& call, const std::string& name, __half* values,
                      int64_t rows, int64_t rows_apart) const {
    return {reinterpret_cast<const uint32_t*>(call.input<uint8_t>(name).data),
            call.input<uint8_t>("sf" + name).data, reinterpret_cast<uint4*>(values), rows * k_ / 8,
            rows_apart * k_ / 8};
  }

  void enqueue(const podium::Call& call, cudaStream_t stream) const {
    const Expansions all{{expansion(call, "a", a_.data(), m_, m_),
                          expansion(call, "b1", b_.data(), n_, 2 * n_),
                          expansion(call, "b2", b_.data() + n_ * k_, n_, 2 * n_)}};
    const dim3 grid(kit::ceil_div<int64_t>(std::max(m_, n_) * k_ / 8, 4 * kThreads), 3,
                    std::min<int64_t>(l_, 1024));
    expand<<<grid, kThreads, 0, stream>>>(all, l_);

    // To cuBLAS, which is column-major, the products are (B1; B2) A^T.
    const float one = 1, zero = 0;
    blas_.use_stream(stream);
    kit::check(
        cublasGemmStridedBatchedEx(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, 2 * n_, m_, k_, &one,
                                   b_.data(), CUDA_R_16F, k_, 2 * n_ * k_, a_.data(), CUDA_R_16F,
                                   k_, m_ * k_, &zero, products_.data(), CUDA_R_32F, 2 * n_,
                                   2 * n_ * m_, l_, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
        "cublasGemmStridedBatchedEx");

    gate<<<l_ * m_, 1024, 0, stream>>>(products_.data(), call.output<__half>("c").data, n_);
    kit::check(cudaGetLastError(), "launching the glue kernels");
  }

  int64_t l_, m_, n_, k_;
  kit::DeviceArray<__half> a_, b_;
  kit::DeviceArray<float> products_;
  kit::Blas blas_;
  kit::Graph graph_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(DualGemm)
