// A CUDA graph, captured once in set-up and replayed in each call.
#pragma once

#include <kit/runtime.cuh>

namespace kit {

class Graph {
 public:
  // Records the work that enqueue(stream) launches. None of it runs yet.
  template <class Enqueue>
  explicit Graph(Enqueue enqueue) {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreate");
    stream_.reset(stream);
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "cudaStreamBeginCapture");
    enqueue(stream);
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream, &graph), "cudaStreamEndCapture");
    cudaGraphExec_t replay = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&replay, graph, 0);
    cudaGraphDestroy(graph);
    check(status, "cudaGraphInstantiate");
    replay_.reset(replay);
  }

  void launch(cudaStream_t stream) const {
    check(cudaGraphLaunch(replay_.get(), stream), "cudaGraphLaunch");
  }

 private:
  struct Destroy {
    void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
    void operator()(cudaGraphExec_t replay) const { cudaGraphExecDestroy(replay); }
  };
  std::unique_ptr<CUstream_st, Destroy> stream_;
  std::unique_ptr<CUgraphExec_st, Destroy> replay_;
};

}  // namespace kit
