/* The C interface between podium and a compiled entry. <podium/entry.h> wraps it for C++.
 *
 * A minor version only appends fields or enumerators. Read the version before any other field. */
#ifndef PODIUM_ABI_H_
#define PODIUM_ABI_H_

#include <stdint.h>

#define PODIUM_ABI_MAJOR 1
#define PODIUM_ABI_MINOR 0
#define PODIUM_MAX_RANK 8
#define PODIUM_MESSAGE_BYTES 1024

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PodiumVersion {
  uint32_t major;
  uint32_t minor;
} PodiumVersion;

enum PodiumDtype {
  PODIUM_F64 = 0,
  PODIUM_F32 = 1,
  PODIUM_F16 = 2,
  PODIUM_BF16 = 3,
  PODIUM_I64 = 4,
  PODIUM_I32 = 5,
  PODIUM_U8 = 6,
  PODIUM_E4M3 = 7,  /* One 8-bit float a byte. */
  PODIUM_E2M1X2 = 8 /* Two 4-bit floats a byte, the first in the low bits. Shapes count bytes. */
};

enum PodiumRole {
  PODIUM_INPUT = 0,  /* New in every call; must come back unchanged. */
  PODIUM_WEIGHT = 1, /* Constant over a case; must come back unchanged. */
  PODIUM_OUTPUT = 2  /* Poisoned before every call. */
};

/* A dense row-major tensor in the device's memory. `data` is 1,024-byte aligned and keeps its
 * address over a case. An entry may permute an output's layout by rewriting its `strides`. */
typedef struct PodiumTensor {
  const char* name;
  void* data;
  int32_t dtype; /* PodiumDtype */
  int32_t role;  /* PodiumRole */
  int32_t rank;
  int32_t reserved;
  int64_t shape[PODIUM_MAX_RANK];
  int64_t strides[PODIUM_MAX_RANK]; /* In elements. */
} PodiumTensor;

typedef struct PodiumParam {
  const char* name;
  double value; /* Integers are exact. */
} PodiumParam;

/* Owned by podium, and valid from `setup` until `teardown`. */
typedef struct PodiumCall {
  PodiumVersion version;
  PodiumTensor* tensors;
  const PodiumParam* params;
  int32_t tensor_count;
  int32_t param_count;
  void* stream;  /* The cudaStream_t to launch on; null on the CPU device. */
  void* state;   /* The entry's own; null before `setup`. */
  char* message; /* PODIUM_MESSAGE_BYTES for the reason of a failure, NUL-terminated. */
} PodiumCall;

enum PodiumStatus { PODIUM_OK = 0, PODIUM_FAILED = 1, PODIUM_OUT_OF_MEMORY = 2 };

/* `setup` and `run` return a PodiumStatus. `setup` and `teardown` may be null. */
typedef struct PodiumEntry {
  PodiumVersion version;
  int32_t (*setup)(PodiumCall* call); /* Once a case, untimed. Inputs hold no values yet. */
  int32_t (*run)(PodiumCall* call);
  void (*teardown)(PodiumCall* call);
} PodiumEntry;

/* The one symbol that an entry exports. */
__attribute__((visibility("default"))) const PodiumEntry* podium_entry(void);

#ifdef __cplusplus
}
#endif

#endif /* PODIUM_ABI_H_ */
