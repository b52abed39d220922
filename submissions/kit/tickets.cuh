// Hands out the numbers 0 to count - 1 to the blocks of a persistent grid, as they become free.
//
// A block's first ticket is its index, so the grid must have at most `count` blocks. Each then
// draws until it gets a number of `count` or more. That makes exactly `count` draws, so the counter
// wraps back to zero and the next launch needs no reset. Launches that share it must not overlap.
#pragma once

namespace kit {

// Used by one thread of each block: first(), then request() and collect() in turn.
class Tickets {
 public:
  __device__ __forceinline__ Tickets(unsigned* counter, int count)
      : counter_(counter), count_(count) {}

  __device__ __forceinline__ int first() const { return blockIdx.x; }

  // Starts the round trip to the counter, so that other work can hide it.
  __device__ __forceinline__ void request() { drawn_ = atomicInc(counter_, count_ - 1); }

  __device__ __forceinline__ int collect() const { return drawn_ + gridDim.x; }

 private:
  unsigned* counter_;
  int count_;
  unsigned drawn_ = 0;
};

}  // namespace kit
