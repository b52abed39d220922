// Masked softmax attention in fp64, a block of queries at a time so that the scores fit in memory.
#pragma once

#include <reference/loops.h>
#include <reference/matrix.h>

namespace ref {

// Which keys a query sees.
struct AttentionMask {
  const int32_t* lengths = nullptr;  // On the device. Null: every key counts.
  int64_t heads_per_length = 1;      // Head h uses lengths[h / heads_per_length].
  bool causal = false;
  int64_t window = -1;  // Negative: none.

  PODIUM_HD int64_t first_key(int64_t query) const {
    return window >= 0 && query > window ? query - window : 0;
  }

  // One past the last key, before the length is applied.
  PODIUM_HD int64_t end_key(int64_t query, int64_t keys) const {
    const int64_t end = causal ? query + 1 : window >= 0 ? query + window + 1 : keys;
    return end < keys ? end : keys;
  }
};

namespace detail {

// Where a block of scores lies in the whole problem.
struct ScoreOrigin {
  int64_t head, query, key;
};

// Turns each row of scores into probabilities. A row that sees no key becomes zeros.
inline void masked_softmax(const Matrices& scores, ScoreOrigin origin, const AttentionMask& mask) {
  for_each_row(scores.count * scores.rows, [=] PODIUM_HD(int64_t index, Lanes lanes) {
    const int64_t head = index / scores.rows, query = origin.query + index % scores.rows;
    int64_t keys = origin.key + scores.cols;
    if (mask.lengths != nullptr) {
      const int64_t length = mask.lengths[(origin.head + head) / mask.heads_per_length];
      keys = length < keys ? length : keys;
    }
    const int64_t begin = mask.first_key(query) - origin.key;
    const int64_t end = mask.end_key(query, keys) - origin.key;
    double* row = &scores(head, index % scores.rows, 0);

    double peak = -HUGE_VAL, total = 0;
    for (int64_t j = lanes.first(); j < end; j += lanes.step()) {
      if (j >= begin) peak = fmax(peak, row[j]);
    }
    peak = lanes.max(peak);
    for (int64_t j = lanes.first(); j < scores.cols; j += lanes.step()) {
      row[j] = j >= begin && j < end ? exp(row[j] - peak) : 0;  // The shift prevents overflow.
      total += row[j];
    }
    total = lanes.sum(total);
    const double scale = begin < end ? 1 / total : 0;
    for (int64_t j = lanes.first(); j < end; j += lanes.step()) row[j] *= scale;
  });
}

}  // namespace detail

// out = softmax(q k^T / sqrt(D)) v for each head. q, out: [heads, N, D]; k, v: [heads, M, D].
// Row 0 of q is query number `first_query` to the mask.
inline void attention(const Matrices& q, const Matrices& k, const Matrices& v, const Matrices& out,
                      const AttentionMask& mask, int64_t first_query = 0) {
  constexpr int64_t kBlockRows = 512, kScoreBudget = int64_t{1} << 26;
  for (int64_t row = 0; row < q.rows; row += kBlockRows) {
    const int64_t rows = std::min(kBlockRows, q.rows - row), query = first_query + row;
    const int64_t key = std::min(mask.first_key(query), k.rows - 1);
    const int64_t keys = mask.end_key(query + rows - 1, k.rows) - key;
    const int64_t block_heads = std::clamp<int64_t>(kScoreBudget / (rows * keys), 1, q.count);
    const Array<double> storage(block_heads * rows * keys);
    for (int64_t head = 0; head < q.count; head += block_heads) {
      const int64_t heads = std::min(block_heads, q.count - head);
      const Matrices scores = Matrices::dense(storage.data(), heads, rows, keys);
      gemm(q.slice(head, heads).row_range(row, rows),
           k.slice(head, heads).row_range(key, keys).transposed(), scores,
           1 / std::sqrt(static_cast<double>(q.cols)));
      detail::masked_softmax(scores, {head, query, key}, mask);
      gemm(scores, v.slice(head, heads).row_range(key, keys),
           out.slice(head, heads).row_range(row, rows));
    }
  }
}

}  // namespace ref
