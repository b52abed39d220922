// What a caller says about one attention.
#pragma once

#include <cstdint>

namespace attention {

// bf16 values indexed [batch, head, row, channel]. Channels are contiguous. The address must be a
// multiple of 16 bytes, and the strides, which count elements, multiples of 8.
template <class Void>
struct Heads {
  Void* data;
  int64_t batch_stride, head_stride, row_stride;
};

// out = softmax(q k^T / sqrt(head_dim)) v, over the keys j that query i sees: j < length, j <= i if
// causal, and |i - j| <= window if that is not negative. Masks and lengths need queries = keys;
// rows of `out` past the length then get finite values that mean nothing.
//
// All of q, k and v must be finite, past the length too. Weights are normalised last, from anywhere
// between 2^-48 and 2^64, so v keeps its precision at sizes from about 2^-60 to 2^40.
struct Problem {
  Heads<const void> q, k, v;
  Heads<void> out;
  const int32_t* lengths;  // [batch] in device memory, from 1 to `keys`. Null means `keys`.
  int batch, heads, queries, keys, head_dim;
  bool causal = false;
  int window = -1;
};

}  // namespace attention
