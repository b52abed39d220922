// How far an output is from a QR factorisation of the input, in fp64.
#pragma once

#include <podium/problem.h>

#include <span>
#include <vector>

#include "reflectors.h"

namespace qr {

// The matrices that the two conditions compare, each [count, n, n].
struct Products {
  Batch a, h;
  Batch projected;  // Q^T A
  Batch gram;       // Q^T Q
};

// Takes about 6 n^3 FLOPs for each matrix of the batch that `chosen` names.
inline Products products_of(const podium::Task& task, std::span<const int> chosen) {
  const auto count = static_cast<int64_t>(chosen.size()), n = task.param<int64_t>("n");
  const ref::Array<int> indices(count);
  ref::backend::copy(indices.data(), chosen.data(), chosen.size_bytes());
  const int* index = indices.data();
  const auto a = task.input<float>("A"), h = task.input<float>("H"), tau = task.input<float>("tau");

  Products result{{count, n, n}, {count, n, n}, {count, n, n}, {count, n, n}};
  const Batch wide_tau(count, n, 1);
  fill(result.a.view, [=] PODIUM_HD(int64_t b, int64_t i, int64_t j) { return a(index[b], i, j); });
  fill(result.h.view, [=] PODIUM_HD(int64_t b, int64_t i, int64_t j) { return h(index[b], i, j); });
  fill(wide_tau.view, [=] PODIUM_HD(int64_t b, int64_t i, int64_t) { return tau(index[b], i); });

  const Batch q = form_q(result.h.view, wide_tau.view);
  ref::gemm(q.view.transposed(), result.a.view, result.projected.view);
  ref::gemm(q.view.transposed(), q.view, result.gram.view);
  return result;
}

// Sums of absolute values down one column. A matrix's 1-norm is the largest of its columns' sums.
// Every value of H and tau enters some sum, so one that is not finite always shows.
struct ColumnSums {
  double input;          // A
  double factor;         // triu(H) - Q^T A
  double orthogonality;  // Q^T Q - I
};

// [count, n]
inline std::vector<ColumnSums> column_sums(const Products& products) {
  const Matrices a = products.a.view, h = products.h.view;
  const Matrices projected = products.projected.view, gram = products.gram.view;
  const ref::Array<ColumnSums> storage(a.count * a.cols);
  ColumnSums* sums = storage.data();
  ref::for_each_row(storage.size(), [=] PODIUM_HD(int64_t column, Lanes lanes) {
    const int64_t b = column / a.cols, j = column % a.cols;
    double input = 0, factor = 0, orthogonality = 0;
    for (int64_t i = lanes.first(); i < a.rows; i += lanes.step()) {
      input += fabs(a(b, i, j));
      factor += fabs((i <= j ? h(b, i, j) : 0) - projected(b, i, j));
      orthogonality += fabs(gram(b, i, j) - (i == j ? 1 : 0));
    }
    const ColumnSums total{lanes.sum(input), lanes.sum(factor), lanes.sum(orthogonality)};
    if (lanes.first() == 0) sums[column] = total;
  });
  return ref::to_host(sums, storage.size());
}

}  // namespace qr
