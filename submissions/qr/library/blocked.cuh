// Blocked QR of a whole batch from cuBLAS calls, replayed as a graph. geqrfBatched is slow on
// anything wide, so it only sees narrow panels. Batched products apply each panel to the rest of
// its block of 64 columns, and each block to the rest of the matrix.
#pragma once

#include <algorithm>
#include <kit/blas.cuh>
#include <kit/graph.cuh>
#include <vector>

#include "method.cuh"

namespace qr {

constexpr int kBlockWidth = 64, kGlueThreads = 128;

// A column-major matrix for each matrix of the batch.
struct Operand {
  float* data;
  int leading;
  int64_t stride;

  __device__ float& operator()(int matrix, int row, int col) const {
    return data[matrix * stride + int64_t{col} * leading + row];
  }
};

// Copies the reflectors from `first` on into v, with their ones and zeros. Grid: [count, width].
__global__ void gather_reflectors(Batch batch, int first, Operand v) {
  const int b = blockIdx.x, j = blockIdx.y;
  const float* column = batch.at(b, first, first + j);
  for (int i = threadIdx.x; i < batch.n - first; i += kGlueThreads) {
    v(b, i, j) = i > j ? column[i] : static_cast<float>(i == j);
  }
}

// Row c of w holds v_j . c for a column c, and becomes the multiples of each v_j to take from c:
// y_j = tau_j (w_j - sum over k < j of (v_k . v_j) y_k). This stands in for LAPACK's factor T.
// Grid: [count, columns / kGlueThreads].
template <int kWidth>
__global__ void __launch_bounds__(kGlueThreads)
    solve_weights(Batch batch, int first, Operand gram, Operand w, int columns) {
  __shared__ float dots[kWidth][kWidth], tau[kWidth];
  const int b = blockIdx.x, c = blockIdx.y * kGlueThreads + threadIdx.x;
  for (int i = threadIdx.x; i < kWidth * kWidth; i += kGlueThreads) {
    dots[i / kWidth][i % kWidth] = gram(b, i % kWidth, i / kWidth);
  }
  if (threadIdx.x < kWidth) tau[threadIdx.x] = *batch.tau_at(b, first + threadIdx.x);
  __syncthreads();
  if (c >= columns) return;

  float y[kWidth];
#pragma unroll
  for (int j = 0; j < kWidth; ++j) y[j] = w(b, c, j);
#pragma unroll
  for (int j = 0; j < kWidth; ++j) {
#pragma unroll
    for (int k = 0; k < j; ++k) y[j] -= dots[j][k] * y[k];
    y[j] *= tau[j];
    w(b, c, j) = y[j];
  }
}

template <int kPanelWidth>
class Blocked final : public Method {
  static_assert(kBlockWidth % kPanelWidth == 0, "a block must hold a whole number of panels");

 public:
  Blocked(const Batch& batch, cudaStream_t stream)
      : batch_(batch),
        blas_(stream),
        pointers_(panel_pointers(batch, stream)),
        v_(static_cast<size_t>(batch.count) * batch.n * kBlockWidth),
        w_(static_cast<size_t>(batch.count) * batch.n * kBlockWidth),
        gram_(static_cast<size_t>(batch.count) * kBlockWidth * kBlockWidth),
        graph_([this](cudaStream_t capture) { enqueue(capture); }) {}

  void launch(cudaStream_t stream) const override { graph_.launch(stream); }

 private:
  // [panels, 2, count]: each panel's corner in every matrix, then its place in every tau.
  static kit::DeviceArray<float*> panel_pointers(const Batch& batch, cudaStream_t stream) {
    std::vector<float*> host;
    for (int first = 0; first < batch.n; first += kPanelWidth) {
      for (int b = 0; b < batch.count; ++b) host.push_back(batch.at(b, first, first));
      for (int b = 0; b < batch.count; ++b) host.push_back(batch.tau_at(b, first));
    }
    kit::DeviceArray<float*> pointers(host.size());
    kit::check(cudaMemcpyAsync(pointers.data(), host.data(), host.size() * sizeof(float*),
                               cudaMemcpyHostToDevice, stream),
               "cudaMemcpyAsync");
    kit::check(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    return pointers;
  }

  void enqueue(cudaStream_t stream) const {
    blas_.use_stream(stream);
    for (int block = 0; block < batch_.n; block += kBlockWidth) {
      const int end = std::min(block + kBlockWidth, batch_.n);
      for (int panel = block; panel < end; panel += kPanelWidth) {
        factor_panel(panel);
        update<kPanelWidth>(panel, end, stream);
      }
      update<kBlockWidth>(block, batch_.n, stream);
    }
  }

  void factor_panel(int first) const {
    float* const* corners = pointers_.data() + int64_t{2} * (first / kPanelWidth) * batch_.count;
    const int rows = batch_.n - first;
    int bad_argument = 0;
    kit::check(cublasSgeqrfBatched(blas_.get(), rows, std::min(kPanelWidth, rows), corners,
                                   batch_.n, corners + batch_.count, &bad_argument, batch_.count),
               "cublasSgeqrfBatched");
    if (bad_argument != 0) throw std::runtime_error("cublasSgeqrfBatched refused an argument");
  }

  // Applies the kWidth reflectors from `first` on to the columns after them, up to `end`.
  template <int kWidth>
  void update(int first, int end, cudaStream_t stream) const {
    const int n = batch_.n, rows = n - first, columns = end - first - kWidth;
    if (columns <= 0) return;
    const Operand c{batch_.at(0, first, first + kWidth), n, batch_.stride()};  // [rows, columns]
    const Operand v{v_.data(), n, int64_t{n} * kWidth};                        // [rows, kWidth]
    const Operand w{w_.data(), n, int64_t{n} * kWidth};                        // [columns, kWidth]
    const Operand gram{gram_.data(), kWidth, int64_t{kWidth} * kWidth};

    gather_reflectors<<<dim3(batch_.count, kWidth), kGlueThreads, 0, stream>>>(batch_, first, v);
    gemm(CUBLAS_OP_T, CUBLAS_OP_N, kWidth, kWidth, rows, 1, v, v, 0, gram);
    gemm(CUBLAS_OP_T, CUBLAS_OP_N, columns, kWidth, rows, 1, c, v, 0, w);
    const dim3 grid(batch_.count, kit::ceil_div(columns, kGlueThreads));
    solve_weights<kWidth><<<grid, kGlueThreads, 0, stream>>>(batch_, first, gram, w, columns);
    gemm(CUBLAS_OP_N, CUBLAS_OP_T, rows, columns, kWidth, -1, v, w, 1, c);
    kit::check(cudaGetLastError(), "a glue kernel");
  }

  void gemm(cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, float alpha,
            const Operand& a, const Operand& b, float beta, const Operand& c) const {
    kit::check(cublasSgemmStridedBatched(blas_.get(), op_a, op_b, m, n, k, &alpha, a.data,
                                         a.leading, a.stride, b.data, b.leading, b.stride, &beta,
                                         c.data, c.leading, c.stride, batch_.count),
               "cublasSgemmStridedBatched");
  }

  Batch batch_;
  kit::Blas blas_;
  kit::DeviceArray<float*> pointers_;
  kit::DeviceArray<float> v_, w_, gram_;
  kit::Graph graph_;  // Last, since capturing it uses the rest.
};

}  // namespace qr
