// Moves bf16 activations between the layout of linear layers, [sequences, tokens, heads dim], and
// that of attention, [sequences, heads, tokens, dim]. Needs the flag --extended-lambda.
#pragma once

#include <kit/layer_octet.cuh>

namespace kit {

struct HeadLayout {
  int sequences, tokens, heads, dim;  // dim is a multiple of 16.

  __host__ __device__ int rows() const { return sequences * tokens; }
  __host__ __device__ int width() const { return heads * dim; }
  __host__ __device__ int size() const { return rows() * width(); }

  // Where attention keeps what a linear layer keeps at [row, col].
  __device__ int by_head(int row, int col) const {
    return ((row / tokens * heads + col / dim) * tokens + row % tokens) * dim + col % dim;
  }
};

// Cuts qkv, [rows, 3 width], into q, k and v, which lie one after another in `out`. On the way it
// adds `bias`, [3 width], and applies rotate-half RoPE to q and k. `turns` is [tokens, dim]: a
// token's cosines, then its sines. Both may be null.
inline void split_heads(cudaStream_t stream, HeadLayout layout, const __nv_bfloat16* qkv,
                        const float* bias, const float* turns, __nv_bfloat16* out) {
  const int width = layout.width(), half = layout.dim / 2;
  for_each(stream, 3 * layout.size() / 2, Octet::kSize, [=] __device__(int pair) {
    const int channel = pair % half, at = 2 * pair - channel;
    const int row = at / (3 * width), col = at % (3 * width), part = col / width;
    Octet first = Octet::load(qkv + at).plus(bias, col);
    Octet second = Octet::load(qkv + at + half).plus(bias, col + half);
    if (turns != nullptr && part < 2) {
      const float* turn = turns + row % layout.tokens * layout.dim + channel;
      const Octet cosine = Octet::load(turn), sine = Octet::load(turn + half);
      for (int i = 0; i < Octet::kSize; ++i) {
        const float u = first[i], w = second[i];
        first[i] = u * cosine[i] - w * sine[i];
        second[i] = w * cosine[i] + u * sine[i];
      }
    }
    __nv_bfloat16* to = out + part * layout.size() + layout.by_head(row, col - part * width);
    first.store(to);
    second.store(to + half);
  });
}

inline void merge_heads(cudaStream_t stream, HeadLayout layout, const __nv_bfloat16* by_head,
                        __nv_bfloat16* out) {
  for_each(stream, layout.size(), Octet::kSize, [=] __device__(int at) {
    const int from = layout.by_head(at / layout.width(), at % layout.width());
    *reinterpret_cast<uint4*>(out + at) = *reinterpret_cast<const uint4*>(by_head + from);
  });
}

}  // namespace kit
