// The host side of the attention kernel, and the one header that its users include.
//
//   const attention::Launch launch = attention::prepare<64>(problem);  // Once. Synchronises.
//   launch(stream);                                                    // Any number of times.
#pragma once

#include <algorithm>
#include <kit/runtime.cuh>
#include <kit/tensor_map.cuh>
#include <stdexcept>
#include <string>

#include "config.h"
#include "kernel.cuh"
#include "problem.h"

namespace attention {

// Holds tensor maps and a ticket counter. Launches of one object must not overlap in time.
class Launch {
 public:
  template <class Config>
  Launch(const Problem& problem, Config)
      : counter_(1),
        kernel_(attention_kernel<Config>),
        threads_(Config::kThreads),
        shared_bytes_(sizeof(Shared<Config>)) {
    validate(problem, Config::kHeadDim);
    params_.q_map = map_of(problem, problem.q, problem.queries, Config::kTileQ);
    params_.k_map = map_of(problem, problem.k, problem.keys, Config::kTileKv);
    params_.v_map = map_of(problem, problem.v, problem.keys, Config::kTileKv);
    params_.out_map = map_of(problem, problem.out, problem.queries, Config::kTileQ);
    params_.problem = problem;
    params_.band =
        Band::of(problem.causal, problem.window, std::max(problem.queries, problem.keys));
    params_.order =
        kit::TileOrder(problem.batch * problem.heads,
                       kit::ceil_div(problem.queries, Config::kTileQ), heads_per_section(problem));
    params_.ticket_counter = counter_.data();
    blocks_ = std::min(params_.order.count(), kit::multiprocessor_count());

    kit::check(cudaMemset(counter_.data(), 0, sizeof(unsigned)), "clearing the ticket counter");
    kit::check(cudaStreamSynchronize(nullptr), "clearing the ticket counter");
    kit::check(
        cudaFuncSetAttribute(kernel_, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_),
        "reserving shared memory for attention");
  }

  void operator()(cudaStream_t stream) const {
    kernel_<<<blocks_, threads_, shared_bytes_, stream>>>(params_);
    kit::check(cudaGetLastError(), "launching attention");
  }

 private:
  static constexpr int kElementBytes = 2;

  // The keys and values of one section. On an H100, B=4 H=16 N=4096 D=128 causal took 392, 375, 374
  // and 385 us with 2, 8, 16 and 32 MiB.
  static constexpr int64_t kSectionBytes = 16 << 20;

  static void validate(const Problem& problem, int head_dim) {
    if (problem.head_dim != head_dim) {
      throw std::invalid_argument("attention was built for a head dimension of " +
                                  std::to_string(head_dim) + ", not " +
                                  std::to_string(problem.head_dim));
    }
    if (std::min({problem.batch, problem.heads, problem.queries, problem.keys}) < 1) {
      throw std::invalid_argument("attention needs every size to be 1 or more");
    }
    if ((problem.causal || problem.window >= 0) && problem.queries != problem.keys) {
      throw std::invalid_argument("a causal or window mask needs as many queries as keys");
    }
  }

  template <class Void>
  static CUtensorMap map_of(const Problem& problem, const Heads<Void>& tensor, int rows,
                            int box_rows) {
    const auto size = [](int count) { return static_cast<cuuint64_t>(count); };
    const auto bytes = [](int64_t stride) {
      return static_cast<cuuint64_t>(stride * kElementBytes);
    };
    const kit::TensorLayout layout{
        CU_TENSOR_MAP_DATA_TYPE_BFLOAT16,
        tensor.data,
        {size(problem.head_dim), size(rows), size(problem.heads), size(problem.batch)},
        {bytes(tensor.row_stride), bytes(tensor.head_stride), bytes(tensor.batch_stride)}};
    return kit::make_swizzled_map(layout, kit::kPanelColumns, box_rows);
  }

  // Only plain causal tiles differ much in cost; the others go head by head.
  static int heads_per_section(const Problem& problem) {
    if (!problem.causal || problem.window >= 0) return 1;
    return kSectionBytes / (int64_t{2} * problem.keys * problem.head_dim * kElementBytes);
  }

  Params params_;
  kit::DeviceArray<unsigned> counter_;
  void (*kernel_)(Params);
  int threads_, shared_bytes_, blocks_;
};

// Chooses tiles by shape. Only the kernels for this head dimension are compiled.
template <int kHeadDim>
Launch prepare(const Problem& problem) {
  static_assert(kHeadDim == 64 || kHeadDim == 128, "the head dimension must be 64 or 128");
  if constexpr (kHeadDim == 128) {
    return Launch(problem, Wide{});
  } else {
    constexpr int kLongSequence = 2048;  // See NarrowLong.
    const bool is_long = std::min(problem.queries, problem.keys) >= kLongSequence;
    return is_long && problem.window < 0 ? Launch(problem, NarrowLong{})
                                         : Launch(problem, Narrow{});
  }
}

}  // namespace attention
