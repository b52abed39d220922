// Attention forward for sm_90a: bf16 in and out, fp32 accumulators, head dimension 64 or 128.
//
// Tiles:     one block an SM draws items of 128 queries, the longest causal ones first, and walks
//            their keys 128 at a time. Long sequences at D = 64 take 192 and 96 (config.h).
// Roles:     in warpgroup 0 one thread loads by TMA, one stores, and two warps zero the padding
//            (movers.cuh). Each other warpgroup takes 64 queries, and runs the softmax of half a
//            tile under the products of the halves next to it, across items too (consumer.cuh).
// Softmax:   no running maximum, only a check for overflow with an exact way back (softmax.cuh).
// Shared:    D = 128: Q/O 32 KiB + 3 stages x (K 32 + V 32) + 2 = 226 of 227 KiB.
//            D = 64:  4 x Q/O 16 KiB + 5 stages x (K 16 + V 16) + 2 = 226 KiB.
// Registers: 128 threads x (40 + 2 x 232) = 64,512 of 65,536. Q, S, P and O take 192 of the 232 at
//            D = 128, and 148 at D = 64. With three consumers they take 124 of 160.
// Bound by:  at D = 128 the tensor cores, busy in 97% of active cycles on an H100, whose clock then
//            falls to 1.6 GHz. At D = 64 a step needs 1,024 cycles of them and as many of exp2, but
//            takes about 1,500: too few warps hide softmax's latencies. With 256 keys an item or
//            fewer, memory.
#pragma once

#include <kit/tma.cuh>
#include <kit/warp.cuh>

#include "consumer.cuh"
#include "movers.cuh"
#include "shared.cuh"

namespace attention {

template <class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    attention_kernel(const __grid_constant__ Params params) {
  static_assert(sizeof(Shared<Config>) <= kit::sm90::kMaxSharedBytes,
                "the tiles overflow shared memory: lower kRowStages or kStepStages");
  static_assert(
      kit::kWarpgroupThreads * (Config::kMoverRegs + Config::kConsumers * Config::kConsumerRegs) <=
          kit::sm90::kRegistersPerSm,
      "the warpgroups overflow the register file: lower kConsumerRegs");
  constexpr int kLoaderWarp = 0, kStorerWarp = 1, kFirstPaddingWarp = 2;
  auto& shared = kit::dynamic_shared<Shared<Config>>();
  const int warp = kit::warp_index();
  const int group = warp / kit::kWarpgroupWarps, thread = threadIdx.x % kit::kWarpgroupThreads;

  if (warp == kLoaderWarp && ptx::elect_one()) shared.init_barriers();
  if (warp == kStorerWarp && ptx::elect_one()) {
    ptx::prefetch_tensor_map(params.q_map);
    ptx::prefetch_tensor_map(params.k_map);
    ptx::prefetch_tensor_map(params.v_map);
    ptx::prefetch_tensor_map(params.out_map);
  }
  if (group == 1 && Config::kSumsInOutput) shared.fill_ones(thread);
  __syncthreads();

  if (group == 0) {
    ptx::shrink_registers<Config::kMoverRegs>();
    if (warp == kLoaderWarp) {
      if (ptx::elect_one()) Loader<Config>(shared, params).run();
    } else if (warp == kStorerWarp) {
      if (ptx::elect_one()) store_outputs(shared, params);
    } else {
      constexpr int kFirstThread = kFirstPaddingWarp * kit::kWarpThreads;
      zero_padding<Config, kit::kWarpgroupThreads - kFirstThread>(params, thread - kFirstThread);
    }
  } else {
    ptx::grow_registers<Config::kConsumerRegs>();
    Consumer<Config>(shared, params.band, warp - kit::kWarpgroupWarps).run();
  }
}

}  // namespace attention
