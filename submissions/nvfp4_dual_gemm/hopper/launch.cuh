// Prepares one dual GEMM for a plan, and launches it.
#pragma once

#include <kit/runtime.cuh>
#include <kit/tensor_map.cuh>

#include "kernel.cuh"

namespace dual_gemm {

// An operand's codes, and its scales in the blocked layout.
struct Operand {
  const void *codes, *scales;
};

struct Problem {
  Shape shape;
  Operand a, b[2];
  __half* c;
};

// Holds tensor maps and scratch memory. Launches of one object must not overlap in time, and each
// has its own arguments, so none may be replayed from a graph.
class Launch {
 public:
  Launch(const Problem& problem, const Plan& plan)
      : plan_(plan),
        kernel_(kernel_for(plan)),
        panels_(size_t{problem.shape.l} * problem.shape.m * (problem.shape.k / 8)),
        progress_(panel_count(problem.shape)) {
    const Shape& shape = problem.shape;
    maps_.a = map_of(shape, problem.a, shape.m, kTileM);
    for (int side = 0; side < 2; ++side) {
      maps_.b[side] = map_of(shape, problem.b[side], shape.n, plan.consumers * kConsumerN);
      params_.b_scales[side] = static_cast<const StageScales*>(problem.b[side].scales);
    }
    params_.shape = shape;
    params_.a_scales = static_cast<const StageScales*>(problem.a.scales);
    params_.a_codes = static_cast<const uint4*>(problem.a.codes);
    params_.panels = panels_.data();
    params_.progress = progress_.data();
    params_.c = problem.c;
    params_.shares_a = plan.shares_a;

    kit::check(cudaMemset(progress_.data(), 0, panel_count(shape) * sizeof(unsigned)),
               "clearing the progress counters");
    kit::check(cudaStreamSynchronize(nullptr), "clearing the progress counters");
    kit::check(cudaFuncSetAttribute(kernel_.function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    static_cast<int>(kernel_.shared_bytes)),
               "reserving shared memory for the dual GEMM");
  }

  void operator()(cudaStream_t stream) {
    cudaLaunchAttribute attributes[2] = {};
    cudaLaunchConfig_t config{
        .gridDim = dim3(plan_.row_tiles * plan_.splits, plan_.column_tiles, params_.shape.l),
        .blockDim = dim3(kernel_.threads),
        .dynamicSmemBytes = kernel_.shared_bytes,
        .stream = stream,
        .attrs = attributes,
        .numAttrs = 0};
    if (plan_.splits > 1) {
      attributes[config.numAttrs].id = cudaLaunchAttributeClusterDimension;
      attributes[config.numAttrs++].val.clusterDim = {plan_.splits, 1, 1};
    }
    if (plan_.shares_a) {
      // Blocks wait for each other, and a cooperative launch makes them all resident at once.
      attributes[config.numAttrs].id = cudaLaunchAttributeCooperative;
      attributes[config.numAttrs++].val.cooperative = 1;
      params_.complete += kPanelParts;
    } else {
      const dim3 grid(params_.shape.k / kPanelK, plan_.row_tiles, params_.shape.l);
      decode_all_panels<<<grid, kTileM, 0, stream>>>(params_);
      kit::check(cudaGetLastError(), "launching the decoding of A");
    }
    kit::check(cudaLaunchKernelEx(&config, kernel_.function, params_, maps_),
               "launching the dual GEMM");
  }

 private:
  struct Kernel {
    void (*function)(Params, Maps);
    unsigned threads;
    size_t shared_bytes;
  };

  template <int kConsumers, int kSplits>
  static Kernel kernel_of() {
    using Chosen = Config<kConsumers, kSplits>;
    return {dual_gemm_kernel<Chosen>, Chosen::kThreads, sizeof(Shared<Chosen>)};
  }

  static Kernel kernel_for(const Plan& plan) {
    if (plan.consumers == 4) return plan.splits == 1 ? kernel_of<4, 1>() : kernel_of<4, 2>();
    return plan.splits == 1 ? kernel_of<3, 1>() : kernel_of<3, 2>();
  }

  static size_t panel_count(const Shape& shape) {
    return size_t{shape.l} * tile_count(shape.m, kTileM) * (shape.k / kPanelK);
  }

  static CUtensorMap map_of(const Shape& shape, const Operand& operand, cuuint64_t rows,
                            unsigned box_rows) {
    const cuuint64_t row_bytes = shape.k / 2;
    const kit::TensorLayout layout{CU_TENSOR_MAP_DATA_TYPE_UINT8,
                                   operand.codes,
                                   {row_bytes, rows, shape.l, 1},
                                   {row_bytes, rows * row_bytes, shape.l * rows * row_bytes}};
    return kit::make_swizzled_map(layout, kStageRowBytes, box_rows);
  }

  Maps maps_{};
  Params params_{};
  Plan plan_;
  Kernel kernel_;
  kit::DeviceArray<uint4> panels_;
  kit::DeviceArray<unsigned> progress_;
};

}  // namespace dual_gemm
