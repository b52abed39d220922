// Attention from cuBLAS products and one softmax kernel, replayed as a graph.
// podium: link cublas
#include <podium/entry.h>

#include <kit/blas_attention.cuh>
#include <kit/graph.cuh>

namespace {

using bf16 = __nv_bfloat16;

class Attention {
 public:
  explicit Attention(const podium::Call& call)
      : blas_(call.stream()),
        attention_({call.param("B") * call.param("H"), call.param("N"), call.param("M"),
                    call.param("D"), call.param("H"), call.param<bool>("causal"),
                    call.param("window")}),
        graph_([&](cudaStream_t stream) {
          blas_.use_stream(stream);
          attention_.enqueue(blas_, stream, call.input<bf16>("q").data, call.input<bf16>("k").data,
                             call.input<bf16>("v").data, call.input<int32_t>("lengths").data,
                             call.output<bf16>("out").data);
        }) {}

  void run(const podium::Call& call) const { graph_.launch(call.stream()); }

 private:
  kit::Blas blas_;
  kit::BlasAttention attention_;
  kit::Graph graph_;
};

}  // namespace

PODIUM_ENTRY_WITH_SETUP(Attention)
