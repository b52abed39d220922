// ModernBERT in CUDA, in float32, a kernel a step. `podium show modernbert` has the statement.
#include <podium/entry.h>

#include <algorithm>
#include <kit/runtime.cuh>
#include <string>

using podium::bf16;

// In all kernels but `multiply`, one warp owns token blockIdx.x.
__device__ float warp_sum(float value) {
  for (int gap = 16; gap > 0; gap /= 2) value += __shfl_xor_sync(~0U, value, gap);
  return value;
}

__global__ void embed(const int32_t* ids, const bf16* table, int width, float* x) {
  for (int c = threadIdx.x; c < width; c += 32)
    x[blockIdx.x * width + c] = table[ids[blockIdx.x] * width + c];
}

__global__ void normalise(const float* x, const float* weight, const float* bias, int width,
                          float* y) {
  x += blockIdx.x * width, y += blockIdx.x * width;
  float sum = 0, squares = 0;
  for (int c = threadIdx.x; c < width; c += 32) sum += x[c];
  const float mean = warp_sum(sum) / width;
  for (int c = threadIdx.x; c < width; c += 32) squares += (x[c] - mean) * (x[c] - mean);
  const float scale = rsqrtf(warp_sum(squares) / width + 1e-5F);
  for (int c = threadIdx.x; c < width; c += 32)
    y[c] = (x[c] - mean) * scale * weight[c] + (bias ? bias[c] : 0);
}

// y = x weight^T + bias, plus y if `add`. A block owns 16 tokens and 16 outputs.
__global__ void multiply(const float* x, const bf16* weight, const float* bias, int rows,
                         int inputs, int outputs, bool add, float* y) {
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
  if (row < rows) y[row * outputs + first + j] = sum + (add ? y[row * outputs + first + j] : 0);
}

__global__ void rope(float* qkv, int tokens, int width, double base) {
  const double angle = blockIdx.x % tokens / pow(base, threadIdx.x / 32.0);
  const float cosine = cos(angle), sine = sin(angle);
  float* row = qkv + blockIdx.x * 3 * width;
  for (int c = threadIdx.x; c < 2 * width; c += 64) {
    const float u = row[c], w = row[c + 32];
    row[c] = u * cosine - w * sine;
    row[c + 32] = w * cosine + u * sine;
  }
}

// blockIdx.y is the head. A lane holds two of its channels.
__global__ void attend(const float* qkv, const int32_t* lengths, int tokens, int width, int window,
                       float* mixed) {
  const int b = blockIdx.x / tokens, t = blockIdx.x % tokens, c = blockIdx.y * 64 + threadIdx.x;
  const float* q = qkv + blockIdx.x * 3 * width + c;
  float peak = -INFINITY, total = 0, sum[2] = {};
  for (int j = max(0, t - window); j < min(lengths[b], t + window + 1); ++j) {
    const float *k = qkv + ((b * tokens + j) * 3 + 1) * width + c, *v = k + width;
    const float logit = warp_sum(q[0] * k[0] + q[32] * k[32]) / 8, new_peak = fmaxf(peak, logit);
    const float decay = expf(peak - new_peak), weight = expf(logit - new_peak);
    for (int s = 0; s < 2; ++s) sum[s] = sum[s] * decay + weight * v[32 * s];
    total = total * decay + weight;
    peak = new_peak;
  }
  for (int s = 0; s < 2; ++s)
    mixed[blockIdx.x * width + c + 32 * s] = total > 0 ? sum[s] / total : 0;
}

__global__ void activate(const float* x, int width, bool gated, float* y) {
  x += blockIdx.x * (gated ? 2 * width : width), y += blockIdx.x * width;
  for (int c = threadIdx.x; c < width; c += 32) {
    y[c] = gated ? x[c] * normcdff(x[c]) * x[width + c] : fmaxf(x[c], 0);
  }
}

class ModernBert {
 public:
  explicit ModernBert(const podium::Call& call)
      : call_(call),
        tokens_(call.param("N")),
        rows_(call.param("B") * tokens_),
        width_(call.param("D")),
        x_(call.output<float>("out").data),
        a_(size_t{1} * rows_ * std::max(4 * width_, call.param("F"))),
        b_(size_t{1} * rows_ * std::max(4 * width_, 2 * call.param("F"))) {}

  void run(const podium::Call& call) const {
    embed<<<rows_, 32, 0, call.stream()>>>(call.input<int32_t>("ids").data,
                                           call.input<bf16>("embedding").data, width_, x_);
    norm("embedding_norm", 0, x_);
    for (int i = 0; i < call.param("L"); ++i) layer("", i);
    norm("final_norm", 0, x_);
    for (int i = 0; i < call.param("head_layers"); ++i) layer("head_", i);
  }

 private:
  void layer(const std::string& prefix, int i) const {
    const bool head = !prefix.empty(), global = head || i % 3 == 0, normed = head || i > 0;
    const cudaStream_t stream = call_.stream();
    float *a = a_.data(), *b = b_.data();
    if (normed) norm(prefix + "attn_norm", head ? i : i - 1, a);
    linear(prefix + "qkv", i, normed ? a : x_, b);
    if (!head) rope<<<rows_, 32, 0, stream>>>(b, tokens_, width_, global ? 160000 : 10000);
    attend<<<dim3(rows_, width_ / 64), 32, 0, stream>>>(b, call_.input<int32_t>("lengths").data,
                                                        tokens_, width_, global ? tokens_ : 64, a);
    linear(prefix + "attn_out", i, a, x_);
    norm(prefix + "mlp_norm", i, a);
    linear(prefix + "mlp_in", i, a, b);
    activate<<<rows_, 32, 0, stream>>>(b, head ? 4 * width_ : call_.param("F"), !head, a);
    linear(prefix + "mlp_out", i, a, x_);
  }

  // Only the head's weights have biases.
  const float* bias_of(const std::string& name, int i) const {
    return name.starts_with("head_") ? &call_.input<float>(name + "_bias")(i) : nullptr;
  }

  void norm(const std::string& name, int i, float* y) const {
    normalise<<<rows_, 32, 0, call_.stream()>>>(x_, &call_.input<float>(name)(i), bias_of(name, i),
                                                width_, y);
  }

  // A result that goes to the residual stream is added to it.
  void linear(const std::string& name, int i, const float* x, float* y) const {
    const auto weight = call_.input<bf16>(name);
    const int outputs = weight.shape[1], inputs = weight.shape[2];
    multiply<<<dim3(kit::ceil_div(rows_, 16), outputs / 16), dim3(16, 16), 0, call_.stream()>>>(
        x, &weight(i), bias_of(name, i), rows_, inputs, outputs, y == x_, y);
  }

  podium::Call call_;
  int tokens_, rows_, width_;
  float* x_;  // The residual stream lives in the output.
  kit::DeviceArray<float> a_, b_;
};

PODIUM_ENTRY_WITH_SETUP(ModernBert)
