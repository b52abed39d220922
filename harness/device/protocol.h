// What the judge and a worker say to each other, as fixed-size datagrams. Both come from one build,
// so this is no public format. The judge believes nothing in a Reply that it has not checked.
#pragma once

#include <podium/abi.h>

#include <cstddef>
#include <cstdint>

namespace podium {

inline constexpr int kChannelFd = 3, kArenaFd = 4;
inline constexpr int kMaxTensors = 64, kMaxParams = 64, kNameBytes = 64;

// The arena starts with two words. The judge writes a call's number to the gate to start it, and
// the worker's stream writes the same number to done.
inline constexpr size_t kGateOffset = 0, kDoneOffset = 256, kControlBytes = 4096;

inline constexpr size_t kOutputAlignment = 16;

enum class Order : uint32_t {
  kNullCall,  // A call with no work, before any entry code is loaded.
  kLoad,
  kSetUp,   // A CaseMessage follows.
  kWarmUp,  // A call that the worker also measures.
  kCall,
};

struct Request {
  Order order;
  uint32_t number;
};

struct CaseMessage {
  struct Tensor {
    char name[kNameBytes];
    uint64_t offset;
    PodiumTensor view;  // With null pointers.
  };
  struct Param {
    char name[kNameBytes];
    double value;
  };
  int32_t tensor_count, param_count;
  Tensor tensors[kMaxTensors];
  Param params[kMaxParams];
};

enum class Stage : uint32_t {
  kRequested,  // Never sent.
  kArmed,      // The call now waits for nothing but the gate.
  kFinished,
  kFailed,
  kOutOfMemory,
};

struct Reply {
  Stage stage;
  uint32_t number;
  float events_us;
  char message[PODIUM_MESSAGE_BYTES];
  // Each tensor as the entry left it.
  uint64_t offsets[kMaxTensors];
  int64_t strides[kMaxTensors][PODIUM_MAX_RANK];
};

}  // namespace podium
