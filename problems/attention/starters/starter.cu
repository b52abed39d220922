// Attention in CUDA, one warp a query. `podium show attention` has the statement.
#include <podium/entry.h>

using podium::bf16;
using Input = podium::Tensor<const bf16>;

template <int kDim>
__global__ void attend(Input q, Input k, Input v, const int32_t* lengths, podium::Tensor<bf16> out,
                       bool causal, int window) {
  const int i = blockIdx.x, h = blockIdx.y, b = blockIdx.z, lane = threadIdx.x;
  const int begin = window < 0 ? 0 : max(0, i - window);
  const int end = min(lengths[b], causal ? i + 1 : window < 0 ? lengths[b] : i + window + 1);

  float peak = -INFINITY, total = 0, sum[kDim / 32] = {};
  for (int j = begin; j < end; ++j) {
    float logit = 0;
    for (int d = lane; d < kDim; d += 32) logit += q(b, h, i, d) * k(b, h, j, d);
    for (int gap = 16; gap > 0; gap /= 2) logit += __shfl_xor_sync(~0U, logit, gap);
    logit *= rsqrtf(kDim);

    const float new_peak = fmaxf(peak, logit);
    const float decay = expf(peak - new_peak), weight = expf(logit - new_peak);
    for (int s = 0; s < kDim / 32; ++s)
      sum[s] = sum[s] * decay + weight * v(b, h, j, 32 * s + lane);
    total = total * decay + weight;
    peak = new_peak;
  }
  for (int s = 0; s < kDim / 32; ++s) {
    out(b, h, i, 32 * s + lane) = bf16(begin < end ? sum[s] / total : 0.0F);
  }
}

void attention(const podium::Call& call) {
  const dim3 grid(call.param("N"), call.param("H"), call.param("B"));
  const auto kernel = call.param("D") == 64 ? attend<64> : attend<128>;
  kernel<<<grid, 32, 0, call.stream()>>>(call.input<bf16>("q"), call.input<bf16>("k"),
                                         call.input<bf16>("v"), call.input<int32_t>("lengths").data,
                                         call.output<bf16>("out"), call.param<bool>("causal"),
                                         call.param("window"));
}

PODIUM_ENTRY(attention)
