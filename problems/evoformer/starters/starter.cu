// An Evoformer block in CUDA, in float32, a kernel a step. `podium show evoformer` has the
// statement.
#include <podium/entry.h>

#include <algorithm>
#include <kit/runtime.cuh>
#include <string>

__device__ float warp_sum(float value) {
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  return value;
}

// One warp a row.
__global__ void normalise(const float* x, const float* weight, const float* bias, int width,
                          float* y) {
  x += blockIdx.x * width, y += blockIdx.x * width;
  float sum = 0, squares = 0;
  for (int c = threadIdx.x; c < width; c += 32) sum += x[c];
  const float mean = warp_sum(sum) / width;
  for (int c = threadIdx.x; c < width; c += 32) squares += (x[c] - mean) * (x[c] - mean);
  const float scale = rsqrtf(warp_sum(squares) / width + 1e-5F);
  for (int c = threadIdx.x; c < width; c += 32) y[c] = (x[c] - mean) * scale * weight[c] + bias[c];
}

// y = x weight^T + bias, times sigmoid(gate), plus residual. The last three may be null, and the
// last two may be y. A block owns 16 rows and 16 outputs.
__global__ void multiply(const float* x, const float* weight, const float* bias, const float* gate,
                         const float* residual, int rows, int inputs, int outputs, float* y) {
  __shared__ float x_tile[16][17], weight_tile[16][17];
  const int i = threadIdx.y, j = threadIdx.x, row = blockIdx.x * 16 + i, first = blockIdx.y * 16;
  float sum = bias ? bias[first + j] : 0;
  for (int k = 0; k < inputs; k += 16) {
    x_tile[i][j] = row < rows ? x[row * inputs + k + j] : 0;
    weight_tile[i][j] = weight[(first + i) * inputs + k + j];
    __syncthreads();
    for (int c = 0; c < 16; ++c) sum += x_tile[i][c] * weight_tile[j][c];
    __syncthreads();
  }
  if (row >= rows) return;
  const int at = row * outputs + first + j;
  y[at] = sum / (gate ? 1 + expf(-gate[at]) : 1) + (residual ? residual[at] : 0);
}

// One warp for row blockIdx.x and head blockIdx.y. A head has at most 32 channels. Overwrites q.
__global__ void attend(float* q, const float* k, const float* v, int n, int width, int dim) {
  const bool active = threadIdx.x < dim;
  const int c = blockIdx.y * dim + threadIdx.x % dim, first = blockIdx.x / n * n;
  const float query = active ? q[blockIdx.x * width + c] * rsqrtf(dim) : 0;
  float peak = -INFINITY, total = 0, sum = 0;
  for (int j = first; j < first + n; ++j) {
    const float logit = warp_sum(query * k[j * width + c]), new_peak = fmaxf(peak, logit);
    const float decay = expf(peak - new_peak), weight = expf(logit - new_peak);
    sum = sum * decay + weight * v[j * width + c];
    total = total * decay + weight;
    peak = new_peak;
  }
  if (active) q[blockIdx.x * width + c] = sum / total;
}

// In the next two, the grid is (j, i, batch item), and a thread owns a channel.
__device__ int pair_row(int i, int j) { return (blockIdx.z * gridDim.x + i) * gridDim.x + j; }

__global__ void outer_mean(const float* a, const float* b, int depth, float* outer) {
  float sum = 0;
  for (int s = 0; s < depth; ++s) {
    const int first = (blockIdx.z * depth + s) * gridDim.x;
    sum += a[(first + blockIdx.y) * 32 + threadIdx.x / 32] *
           b[(first + blockIdx.x) * 32 + threadIdx.x % 32];
  }
  outer[pair_row(blockIdx.y, blockIdx.x) * 1024 + threadIdx.x] = sum / depth;
}

__global__ void triangle(const float* left, const float* right, float* product) {
  const auto at = [](int i, int j) { return pair_row(i, j) * blockDim.x + threadIdx.x; };
  float sum = 0;
  for (unsigned k = 0; k < gridDim.x; ++k)
    sum += left[at(blockIdx.y, k)] * right[at(blockIdx.x, k)];
  product[at(blockIdx.y, blockIdx.x)] = sum;
}

class Evoformer {
 public:
  explicit Evoformer(const podium::Call& call)
      : call_(call),
        n_(call.param("N")),
        msa_rows_(call.param("B") * call.param("S") * n_),
        pair_rows_(call.param("B") * n_ * n_),
        outer_(size_t{1024} * pair_rows_) {
    for (auto& array : scratch_)
      array = kit::DeviceArray<float>(size_t{256} * std::max(msa_rows_, pair_rows_));
  }

  void run(const podium::Call& call) const {
    const cudaStream_t stream = call.stream();
    const int width = call.param("Cm"), heads = call.param("heads");
    const dim3 pairs(n_, n_, call.param("B"));
    float *msa = call.output<float>("msa_new").data, *pair = call.output<float>("pair_new").data;
    float *x = scratch_[0].data(), *u = scratch_[1].data(), *v = scratch_[2].data(),
          *w = scratch_[3].data();

    norm("msa_norm", msa_rows_, floats("msa"), x);
    linear("q", msa_rows_, x, u);
    linear("k", msa_rows_, x, v);
    linear("v", msa_rows_, x, w);
    attend<<<dim3(msa_rows_, heads), 32, 0, stream>>>(u, v, w, n_, width, width / heads);
    linear("msa_out", msa_rows_, u, msa, nullptr, floats("msa"));

    norm("opm_norm", msa_rows_, msa, x);
    linear("a", msa_rows_, x, u);
    linear("b", msa_rows_, x, v);
    outer_mean<<<pairs, 1024, 0, stream>>>(u, v, call.param("S"), outer_.data());
    linear("opm_out", pair_rows_, outer_.data(), pair, nullptr, floats("pair"));

    norm("tri_norm", pair_rows_, pair, x);
    linear("ga", pair_rows_, x, u);
    linear("pa", pair_rows_, x, u, u);
    linear("gb", pair_rows_, x, v);
    linear("pb", pair_rows_, x, v, v);
    triangle<<<pairs, call.param("hidden"), 0, stream>>>(u, v, w);
    norm("tri_norm_out", pair_rows_, w, x);
    linear("gate_out", pair_rows_, pair, u);
    linear("tri_out", pair_rows_, x, pair, u, pair);
  }

 private:
  const float* floats(const std::string& name) const { return call_.input<float>(name).data; }

  void norm(const std::string& name, int rows, const float* x, float* y) const {
    normalise<<<rows, 32, 0, call_.stream()>>>(x, floats(name), floats(name + "_bias"),
                                               call_.input<float>(name).size(), y);
  }

  void linear(const std::string& name, int rows, const float* x, float* y,
              const float* gate = nullptr, const float* residual = nullptr) const {
    const auto weight = call_.input<float>(name);
    const int outputs = weight.shape[0], inputs = weight.shape[1];
    const bool biased = name != "q" && name != "k" && name != "v";
    multiply<<<dim3(kit::ceil_div(rows, 16), outputs / 16), dim3(16, 16), 0, call_.stream()>>>(
        x, weight.data, biased ? floats(name + "_bias") : nullptr, gate, residual, rows, inputs,
        outputs, y);
  }

  podium::Call call_;
  int n_, msa_rows_, pair_rows_;
  kit::DeviceArray<float> outer_, scratch_[4];
};

PODIUM_ENTRY_WITH_SETUP(Evoformer)
