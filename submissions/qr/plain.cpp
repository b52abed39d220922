// Householder QR on the CPU, in a column-major H, so that every inner loop is contiguous.
// podium: flags -march=native
#include <podium/entry.h>

#include <cmath>

namespace {

// Turns x into R's diagonal value, then the reflector's vector without its leading 1. Returns tau.
// The norm is taken in fp64, where squares of floats neither overflow nor vanish.
float make_reflector(float* x, int64_t count) {
  double below = 0;
#pragma omp simd reduction(+ : below)
  for (int64_t i = 1; i < count; ++i) below += static_cast<double>(x[i]) * x[i];
  if (below == 0) return 0;

  const double alpha = x[0], beta = -std::copysign(std::sqrt(alpha * alpha + below), alpha);
  const double scale = 1 / (alpha - beta);
  for (int64_t i = 1; i < count; ++i) x[i] = static_cast<float>(x[i] * scale);
  x[0] = static_cast<float>(beta);
  return static_cast<float>((beta - alpha) / beta);
}

// x -= tau v (v . x), where v[0] stands for 1.
void apply_reflector(const float* v, float tau, float* x, int64_t count) {
  float dot = x[0];
#pragma omp simd reduction(+ : dot)
  for (int64_t i = 1; i < count; ++i) dot += v[i] * x[i];
  const float weight = tau * dot;
  x[0] -= weight;
#pragma omp simd
  for (int64_t i = 1; i < count; ++i) x[i] -= weight * v[i];
}

void qr(const podium::Call& call) {
  const auto batch = call.param<int64_t>("batch"), n = call.param<int64_t>("n");
  call.set_output_strides("H", {n * n, 1, n});
  const auto a = call.input<float>("A");
  const auto h = call.output<float>("H"), tau = call.output<float>("tau");

  for (int64_t b = 0; b < batch; ++b) {
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = 0; i < n; ++i) h(b, i, j) = a(b, i, j);
    }
    for (int64_t j = 0; j < n; ++j) {
      float* v = &h(b, j, j);
      tau(b, j) = make_reflector(v, n - j);
      if (tau(b, j) == 0) continue;
      for (int64_t k = j + 1; k < n; ++k) apply_reflector(v, tau(b, j), &h(b, j, k), n - j);
    }
  }
}

}  // namespace

PODIUM_ENTRY(qr)
