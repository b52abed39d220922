// Attention from two batched cuBLAS products with a softmax kernel between them. The scores go
// through device memory in fp32, one block of queries at a time, and a block meets only the keys
// that its causal or window mask can show.
#pragma once

#include <cuda_bf16.h>

#include <algorithm>
#include <kit/blas.cuh>

namespace kit {

// q, out: [heads, queries, dim]; k, v: [heads, keys, dim]; all dense bf16.
struct BlasAttentionShape {
  int heads, queries, keys, dim;
  int heads_per_length;  // Head h sees lengths[h / heads_per_length] keys.
  bool causal;
  int window;  // Negative: none.

  __host__ __device__ int first_key(int query) const {
    return window >= 0 && query > window ? query - window : 0;
  }
  __host__ __device__ int end_key(int query, int length) const {
    const int end = causal ? query + 1 : window >= 0 ? query + window + 1 : length;
    return end < length ? end : length;
  }
};

namespace detail {

// The part of the score matrix that one pair of products covers. Rows are `pitch` apart.
struct ScoreBlock {
  int head, heads, query, queries, key, keys, pitch;
};

constexpr int kSoftmaxWarps = 8;

// One warp a row. A row that sees no key becomes zeros.
static __global__ void softmax_rows(const float* scores, __nv_bfloat16* weights,
                                    const int32_t* lengths, BlasAttentionShape shape,
                                    ScoreBlock block) {
  const int64_t row = int64_t{blockIdx.x} * kSoftmaxWarps + threadIdx.y;
  if (row >= int64_t{block.heads} * block.queries) return;
  const int query = block.query + static_cast<int>(row % block.queries), lane = threadIdx.x;
  const int length = lengths[(block.head + row / block.queries) / shape.heads_per_length];
  const int begin = shape.first_key(query) - block.key;
  const int end = shape.end_key(query, length) - block.key;
  const auto load = [&](int j) {
    const float4 s = *reinterpret_cast<const float4*>(scores + row * block.pitch + j);
    const auto seen = [&](int key, float x) { return key >= begin && key < end ? x : -INFINITY; };
    return make_float4(seen(j, s.x), seen(j + 1, s.y), seen(j + 2, s.z), seen(j + 3, s.w));
  };

  float peak = -3e38F, total = 0;  // Finite, so that differences of two peaks are never NaN.
  for (int j = 4 * lane; j < end; j += 128) {
    const float4 s = load(j);
    const float top = fmaxf(fmaxf(peak, fmaxf(s.x, s.y)), fmaxf(s.z, s.w));
    total = total * __expf(peak - top) + __expf(s.x - top) + __expf(s.y - top) + __expf(s.z - top) +
            __expf(s.w - top);
    peak = top;
  }
  for (int gap = 16; gap > 0; gap /= 2) {
    const float top = fmaxf(peak, __shfl_xor_sync(~0U, peak, gap));
    total *= __expf(peak - top);
    total += __shfl_xor_sync(~0U, total, gap);
    peak = top;
  }
  const float scale = begin < end ? 1 / total : 0;
  for (int j = 4 * lane; j < block.keys; j += 128) {
    const float4 s = load(j);
    auto* to = reinterpret_cast<__nv_bfloat162*>(weights + row * block.pitch + j);
    to[0] = __floats2bfloat162_rn(__expf(s.x - peak) * scale, __expf(s.y - peak) * scale);
    to[1] = __floats2bfloat162_rn(__expf(s.z - peak) * scale, __expf(s.w - peak) * scale);
  }
}

}  // namespace detail

class BlasAttention {
 public:
  using bf16 = __nv_bfloat16;

  explicit BlasAttention(const BlasAttentionShape& shape)
      : shape_(shape),
        block_queries_(std::min(shape.queries, shape.window >= 0 ? 128 : 1024)),
        capacity_(std::max(std::min(kScoreBudget, head_scores() * shape.heads), head_scores())),
        scores_(capacity_),
        weights_(capacity_) {}

  // `blas` must be bound to `stream`.
  void enqueue(const Blas& blas, cudaStream_t stream, const bf16* q, const bf16* k, const bf16* v,
               const int32_t* lengths, bf16* out) const {
    for (int query = 0; query < shape_.queries; query += block_queries_) {
      detail::ScoreBlock block{};
      block.query = query;
      block.queries = std::min(block_queries_, shape_.queries - query);
      block.key = shape_.first_key(query);
      block.keys = shape_.end_key(query + block.queries - 1, shape_.keys) - block.key;
      block.pitch = pitch_of(block.keys);
      const int64_t fitting = capacity_ / (int64_t{block.queries} * block.pitch);
      for (; block.head < shape_.heads; block.head += block.heads) {
        block.heads = static_cast<int>(std::min<int64_t>(fitting, shape_.heads - block.head));
        const int64_t query_at = (int64_t{block.head} * shape_.queries + query) * shape_.dim;
        const int64_t key_at = (int64_t{block.head} * shape_.keys + block.key) * shape_.dim;
        multiply_scores(blas, block, q + query_at, k + key_at);
        const int blocks = ceil_div(block.heads * block.queries, detail::kSoftmaxWarps);
        detail::softmax_rows<<<blocks, dim3(32, detail::kSoftmaxWarps), 0, stream>>>(
            scores_.data(), weights_.data(), lengths, shape_, block);
        multiply_values(blas, block, v + key_at, out + query_at);
      }
    }
    check(cudaGetLastError(), "softmax launch");
  }

 private:
  static constexpr int64_t kScoreBudget = int64_t{1} << 28;

  static int pitch_of(int keys) { return ceil_div(keys, 8) * 8; }
  int64_t head_scores() const { return int64_t{block_queries_} * pitch_of(shape_.keys); }
  int64_t query_stride() const { return int64_t{shape_.queries} * shape_.dim; }
  int64_t key_stride() const { return int64_t{shape_.keys} * shape_.dim; }

  // cuBLAS is column-major, so both products are written transposed.
  void multiply_scores(const Blas& blas, const detail::ScoreBlock& block, const bf16* q,
                       const bf16* k) const {
    const float scale = 1 / std::sqrt(static_cast<float>(shape_.dim)), zero = 0;
    check(cublasGemmStridedBatchedEx(
              blas.get(), CUBLAS_OP_T, CUBLAS_OP_N, block.keys, block.queries, shape_.dim, &scale,
              k, CUDA_R_16BF, shape_.dim, key_stride(), q, CUDA_R_16BF, shape_.dim, query_stride(),
              &zero, scores_.data(), CUDA_R_32F, block.pitch, int64_t{block.queries} * block.pitch,
              block.heads, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "q k^T");
  }

  void multiply_values(const Blas& blas, const detail::ScoreBlock& block, const bf16* v,
                       bf16* out) const {
    const float one = 1, zero = 0;
    check(cublasGemmStridedBatchedEx(
              blas.get(), CUBLAS_OP_N, CUBLAS_OP_N, shape_.dim, block.queries, block.keys, &one, v,
              CUDA_R_16BF, shape_.dim, key_stride(), weights_.data(), CUDA_R_16BF, block.pitch,
              int64_t{block.queries} * block.pitch, &zero, out, CUDA_R_16BF, shape_.dim,
              query_stride(), block.heads, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT),
          "p v");
  }

  BlasAttentionShape shape_;
  int block_queries_;
  int64_t capacity_;
  DeviceArray<float> scores_;
  DeviceArray<bf16> weights_;
};

}  // namespace kit
