// Attention with no tensor cores. A thread owns one query and keeps a running softmax; its block
// shares tiles of keys and values, so the scores never reach device memory.
#include <cuda_bf16.h>
#include <podium/entry.h>

#include <kit/runtime.cuh>

namespace {

using bf16 = __nv_bfloat16;

constexpr int kBlockQueries = 128, kTileKeys = 32, kGroupKeys = 8;

struct Problem {
  const bf16 *q, *k, *v;
  const int32_t* lengths;
  bf16* out;
  int heads, queries, keys, window;
  bool causal;

  __device__ int first_key(int query) const { return window < 0 ? 0 : max(0, query - window); }
  __device__ int end_key(int query, int length) const {
    return min(length, causal ? query + 1 : window < 0 ? length : query + window + 1);
  }
};

// One query's state. The query stays in bf16 pairs so that D = 128 fits the register file.
template <int kDim>
struct Row {
  __nv_bfloat162 q[kDim / 2];
  float sum[kDim] = {}, peak = -INFINITY, total = 0;

  // Takes in kGroupKeys keys, of which [begin, end) are visible.
  __device__ void absorb(const float (*k)[kDim], const float (*v)[kDim], int begin, int end) {
    float logits[kGroupKeys] = {}, new_peak = peak;
#pragma unroll
    for (int d = 0; d < kDim; d += 2) {
      const float2 pair = __bfloat1622float2(q[d / 2]);
      for (int j = 0; j < kGroupKeys; ++j) {
        logits[j] = fmaf(pair.x, k[j][d], fmaf(pair.y, k[j][d + 1], logits[j]));
      }
    }
    for (int j = 0; j < kGroupKeys; ++j) {
      logits[j] = j >= begin && j < end ? logits[j] * rsqrtf(kDim) : -INFINITY;
      new_peak = fmaxf(new_peak, logits[j]);
    }
    const float decay = __expf(peak - new_peak);
    peak = new_peak;
    total *= decay;
    for (float& logit : logits) {
      logit = __expf(logit - peak);
      total += logit;
    }
#pragma unroll
    for (int d = 0; d < kDim; ++d) {
      sum[d] *= decay;
      for (int j = 0; j < kGroupKeys; ++j) sum[d] += logits[j] * v[j][d];
    }
  }
};

template <int kDim>
__global__ void __launch_bounds__(kBlockQueries) attend(Problem p) {
  __shared__ __align__(16) float k[kTileKeys][kDim], v[kTileKeys][kDim];
  const int64_t head = blockIdx.x;
  const int first_query = static_cast<int>(blockIdx.y) * kBlockQueries;
  const int query = min(first_query + static_cast<int>(threadIdx.x), p.queries - 1);
  const int length = p.lengths[head / p.heads];
  const int begin = p.first_key(query), end = p.end_key(query, length);
  const int64_t row_start = (head * p.queries + query) * kDim;

  Row<kDim> row;
#pragma unroll
  for (int d = 0; d < kDim / 2; ++d) {
    row.q[d] = reinterpret_cast<const __nv_bfloat162*>(p.q + row_start)[d];
  }
  const int block_end = p.end_key(first_query + kBlockQueries - 1, length);
  for (int tile = p.first_key(first_query); tile < block_end; tile += kTileKeys) {
    __syncthreads();
    for (int i = threadIdx.x; i < kTileKeys * kDim; i += kBlockQueries) {
      const int64_t at = (head * p.keys + min(tile + i / kDim, p.keys - 1)) * kDim + i % kDim;
      k[i / kDim][i % kDim] = __bfloat162float(p.k[at]);
      v[i / kDim][i % kDim] = __bfloat162float(p.v[at]);
    }
    __syncthreads();
#pragma unroll 1
    for (int j = 0; j < kTileKeys; j += kGroupKeys) {
      const int from = max(begin - tile - j, 0), to = min(end - tile - j, kGroupKeys);
      if (from < to) row.absorb(k + j, v + j, from, to);
    }
  }
  const float scale = begin < end ? 1 / row.total : 0;
#pragma unroll
  for (int d = 0; d < kDim; ++d) p.out[row_start + d] = __float2bfloat16(row.sum[d] * scale);
}

void attention(const podium::Call& call) {
  const Problem p{call.input<bf16>("q").data,
                  call.input<bf16>("k").data,
                  call.input<bf16>("v").data,
                  call.input<int32_t>("lengths").data,
                  call.output<bf16>("out").data,
                  call.param("H"),
                  call.param("N"),
                  call.param("M"),
                  call.param("window"),
                  call.param<bool>("causal")};
  const dim3 grid(call.param("B") * p.heads, kit::ceil_div(p.queries, kBlockQueries));
  const auto kernel = call.param("D") == 64 ? attend<64> : attend<128>;
  kernel<<<grid, kBlockQueries, 0, call.stream()>>>(p);
  kit::check(cudaGetLastError(), "launch");
}

}  // namespace

PODIUM_ENTRY(attention)
