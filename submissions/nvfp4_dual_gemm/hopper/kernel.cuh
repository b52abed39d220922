// c = silu(A B1^T) (A B2^T) from NVFP4 for sm_90a: exact fp16 operands, fp32 accumulators.
//
// Tiles:     a block owns 128 rows and 128 or 96 columns of c. If that would leave half of the SMs
//            idle, a cluster of two splits k and swaps half of its sums at the end (plan.h).
// Operands:  the product is taken transposed. B is wgmma's register operand, so it is decoded in
//            the main loop and never stored, with B1's and B2's rows paired in each lane. A is
//            small: a row of blocks decodes it once between them, into fp16 panels in L2.
// Roles:     in warpgroup 0 one warp loads (loader.cuh) and three decode the block's share of A
//            (panels.cuh). Each other warpgroup takes 32 columns (consumer.cuh, epilogue.cuh).
// Shared:    8 panels x 16 KiB + 2 stages x 36 of B + 18 for A's first stage = 218 of 227 KiB.
// Registers: 128 threads x (32 + 4 x 112) = 61,440 of 65,536. Sums take 64 of the 112, and B 16.
//            With three consumers every thread has 128.
// Bound by:  tensor cores. On an H100 the main loop comes within 1 to 3% of their peak, on 128 of
//            132 SMs at 1.75 GHz. A cold start and the last epilogue add 7,000 to 10,000 cycles.
#pragma once

#include "consumer.cuh"
#include "epilogue.cuh"
#include "loader.cuh"
#include "panels.cuh"

namespace dual_gemm {

// The first loads leave before the block meets, from the thread that made their barriers.
template <class Config>
__device__ __forceinline__ void start_block(Shared<Config>& smem, const Params& params,
                                            const Maps& maps, const Tile& tile, int warp) {
  if (warp == 0 && ptx::elect_one()) {
    ptx::mbarrier_init(smem.a_loaded, 1);
    for (kit::Mbarrier& loaded : smem.b_loaded) ptx::mbarrier_init(loaded, 1);
    ptx::fence_mbarrier_init();
    load_first_a(smem, params, maps, tile);
    load_b(smem, params, maps, tile, 0);
  } else if (warp == 1 && ptx::elect_one()) {
    for (kit::Mbarrier& loaded : smem.panel_loaded) ptx::mbarrier_init(loaded, 1);
    ptx::fence_mbarrier_init();
  } else if (Config::kSplits > 1 && warp == 3 && ptx::elect_one()) {
#pragma unroll 1
    for (int i = 0; i < Config::kConsumerWarps; ++i) {
      ptx::mbarrier_init(smem.inbox_free[i], 1);
      ptx::mbarrier_init(smem.sums_received[i], 1);
    }
    ptx::fence_mbarrier_init();
  }
  __syncwarp();
  if constexpr (Config::kSplits > 1) ptx::cluster_arrive();
}

template <class Config>
__device__ __forceinline__ void run_consumer(Shared<Config>& smem, const Params& params,
                                             const Tile& tile, unsigned warp) {
  const auto consumer = static_cast<int>(warp / kit::kWarpgroupWarps);
  decode_first_stage(smem, consumer);
  if constexpr (Config::kSplits > 1) ptx::cluster_wait();  // The other block's barriers exist.
  Sums sums = {};
  Consumer<Config>(smem, tile, warp).multiply(sums);
  if constexpr (Config::kSplits > 1) exchange_sums(sums, smem, tile, warp);
  stage_gated(sums, smem, warp);
  ptx::named_barrier_sync(kConsumerBarriers + consumer, kit::kWarpgroupThreads);
  store_staged(smem, params, tile, warp);
}

// The grid is [row tiles x splits, column tiles, l].
template <class Config>
__global__ void __launch_bounds__(Config::kThreads, 1)
    dual_gemm_kernel(const __grid_constant__ Params params, const __grid_constant__ Maps maps) {
  constexpr bool kMovesRegisters = Config::kConsumers == 4;
  constexpr int kLoaderRegs = 32, kConsumerRegs = 112;
  static_assert(sizeof(Shared<Config>) <= kit::sm90::kMaxSharedBytes,
                "the rings overflow shared memory: lower kConsumers");
  extern __shared__ __align__(1024) uint8_t shared_bytes[];
  // By way of a shuffle, or ptxas reads the address from a special register inside loops.
  auto& smem = *static_cast<Shared<Config>*>(__cvta_shared_to_generic(
      kit::warp_uniform(static_cast<int>(ptx::shared_address(shared_bytes)))));
  const int warp = kit::warp_index();
  const unsigned rank = blockIdx.x % Config::kSplits;
  const Tile tile{blockIdx.z, blockIdx.x / Config::kSplits, blockIdx.y, rank,
                  stages_of(params.shape.k, rank, Config::kSplits)};
  start_block(smem, params, maps, tile, warp);

  if (warp < kit::kWarpgroupWarps) {
    if constexpr (kMovesRegisters) ptx::shrink_registers<kLoaderRegs>();
    if (warp == 0) {
      ptx::named_barrier_sync(kStartBarrier, Config::kThreads);
      run_loader(smem, params, maps, tile);
    } else {
      ptx::named_barrier_arrive(kStartBarrier, Config::kThreads);
      if (params.shares_a) decode_share(params, tile, warp - 1);
    }
  } else {
    if constexpr (kMovesRegisters) ptx::grow_registers<kConsumerRegs>();
    ptx::named_barrier_sync(kStartBarrier, Config::kThreads);
    run_consumer(smem, params, tile, warp - kit::kWarpgroupWarps);
  }
}

}  // namespace dual_gemm
