// podium: arch sm_90a
// The tuned attention entry. kernel.cuh opens with its plan.
#include <podium/entry.h>

#include "launch.cuh"

namespace {

attention::Problem problem_of(const podium::Call& call) {
  const auto q = call.input<podium::bf16>("q");
  const auto k = call.input<podium::bf16>("k");
  const auto v = call.input<podium::bf16>("v");
  const auto out = call.output<podium::bf16>("out");
  return {.q = {q.data, q.strides[0], q.strides[1], q.strides[2]},
          .k = {k.data, k.strides[0], k.strides[1], k.strides[2]},
          .v = {v.data, v.strides[0], v.strides[1], v.strides[2]},
          .out = {out.data, out.strides[0], out.strides[1], out.strides[2]},
          .lengths = call.input<int32_t>("lengths").data,
          .batch = call.param("B"),
          .heads = call.param("H"),
          .queries = call.param("N"),
          .keys = call.param("M"),
          .head_dim = call.param("D"),
          .causal = call.param("causal") != 0,
          .window = call.param("window")};
}

class HopperAttention {
 public:
  explicit HopperAttention(const podium::Call& call)
      : launch_(call.param("D") == 64 ? attention::prepare<64>(problem_of(call))
                                      : attention::prepare<128>(problem_of(call))) {}

  void run(const podium::Call& call) { launch_(call.stream()); }

 private:
  attention::Launch launch_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(HopperAttention)
