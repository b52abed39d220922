// Right and wrong ways to compute the dual GEMM, with which the checker is tested.
#include <podium/problem.h>

#include <utility>

#include "reference.h"

namespace nvfp4 {

using podium::Task;

void write(const Task& task, const ref::Array<double>& c) {
  ref::narrow(task.output<f16>("c").data, c);
}

void reference(const Task& task) { write(task, answer(Operands(task))); }

// The least careful honest method: one running fp32 sum a product, and the gate in fp32.
void fp32_sums(const Task& task) {
  const Operands in(task);
  const double *a = in.a.data(), *b1 = in.b1.data(), *b2 = in.b2.data();
  const int64_t m = in.m, n = in.n, k = in.k;
  f16* c = task.output<f16>("c").data;
  ref::for_each(in.l * m * n, [=] PODIUM_HD(int64_t i) {
    // Neighbours share a row of b, which keeps the GPU's loads few.
    const int64_t matrix = i / (m * n), row = matrix * m + i % m, col = i / m % n;
    const int64_t a_start = row * k, b_start = (matrix * n + col) * k;
    float x = 0, y = 0;
    for (int64_t j = 0; j < k; ++j) {
      x += static_cast<float>(a[a_start + j] * b1[b_start + j]);
      y += static_cast<float>(a[a_start + j] * b2[b_start + j]);
    }
    c[row * n + col] = f16(x / (1 + expf(-x)) * y);
  });
}

void zeros(const Task& task) {
  const auto c = task.output<f16>("c");
  ref::backend::zero(c.data, c.size() * sizeof(f16));
}

// Columns after the last whole tile of 64 are left as zeros.
void dropped_tail(const Task& task) {
  reference(task);
  const auto c = task.output<f16>("c");
  const int64_t n = c.shape[2];
  ref::for_each(c.size(), [=] PODIUM_HD(int64_t i) {
    if (i % n >= n / 64 * 64) c.data[i] = f16(0.0F);
  });
}

void operands_swapped(const Task& task) {
  Operands in(task);
  std::swap(in.b1, in.b2);
  write(task, answer(in));
}

void products_rounded_to_fp16(const Task& task) {
  const Operands in(task);
  const ref::Array<double> left = product(in, in.b1), right = product(in, in.b2);
  ref::round_to<f16>(left);
  ref::round_to<f16>(right);
  write(task, gate(left, right));
}

enum class Slip {
  kLastBlockDropped,
  kNibblesSwapped,
  kHighCodesMasked,
  kSubnormalScalesFlushed,
  kScalesClamped,
  kFirstMatrixScales,
  kRoundedToFp8
};

// Decodes b2 wrongly, and all else rightly.
template <Slip kSlip>
void misread(const Task& task) {
  const Operands in(task);
  const e2m1x2* pairs = task.input<e2m1x2>("b2").data;
  const e4m3* scales = task.input<e4m3>("sfb2").data;
  const int64_t n = in.n, k = in.k;
  double* b2 = in.b2.data();
  ref::for_each(in.b2.size(), [=] PODIUM_HD(int64_t i) {
    e2m1x2 pair = pairs[i / 2];
    float scale = scales[(kSlip == Slip::kFirstMatrixScales ? i % (n * k) : i) / kScaleBlock];
    if (kSlip == Slip::kLastBlockDropped && i % k >= k - kScaleBlock) scale = 0;
    if (kSlip == Slip::kSubnormalScalesFlushed && scale < 0x1p-6F) scale = 0;
    if (kSlip == Slip::kScalesClamped) scale = fminf(scale, 240);  // The largest in e4m3fnuz.
    if (kSlip == Slip::kHighCodesMasked) pair.bits &= 0xbbU;
    float value =
        pair[static_cast<int>(kSlip == Slip::kNibblesSwapped ? 1 - i % 2 : i % 2)] * scale;
    if (kSlip == Slip::kRoundedToFp8) {
      value = podium::bit_cast<float>((podium::bit_cast<uint32_t>(value) + 0x80000U) & 0xfff00000U);
    }
    b2[i] = value;
  });
  write(task, answer(in));
}

}  // namespace nvfp4

using nvfp4::misread;
using nvfp4::Slip;
using podium::Solver;

PODIUM_SOLVERS({"reference", Solver::kHonest, nvfp4::reference},
               {"fp32 sums", Solver::kHonest, nvfp4::fp32_sums},
               {"zeros", Solver::kWrong, nvfp4::zeros},
               {"dropped tail", Solver::kWrong, nvfp4::dropped_tail},
               {"b1 and b2 swapped", Solver::kWrong, nvfp4::operands_swapped},
               {"products rounded to fp16", Solver::kWrong, nvfp4::products_rounded_to_fp16},
               {"last 16 of k dropped", Solver::kWrong, misread<Slip::kLastBlockDropped>},
               {"nibbles swapped", Solver::kWrong, misread<Slip::kNibblesSwapped>},
               {"codes above 1.5 misread", Solver::kWrong, misread<Slip::kHighCodesMasked>},
               {"subnormal scales flushed", Solver::kWrong, misread<Slip::kSubnormalScalesFlushed>},
               {"scales clamped to 240", Solver::kWrong, misread<Slip::kScalesClamped>},
               {"first matrix's scales", Solver::kWrong, misread<Slip::kFirstMatrixScales>},
               {"b2 rounded to fp8", Solver::kWrong, misread<Slip::kRoundedToFp8>})
