/* The C interface between the judge and a problem's code. <podium/problem.h> wraps it for C++.
 * Problem code is trusted: it runs inside the judge. It is versioned as <podium/abi.h> is. */
#ifndef PODIUM_PROBLEM_ABI_H_
#define PODIUM_PROBLEM_ABI_H_

#include <podium/abi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One of the case's generator settings, which entries never see. Numbers are written as text. */
typedef struct PodiumSetting {
  const char* name;
  const char* text;
} PodiumSetting;

typedef struct PodiumTask {
  PodiumVersion version;
  const PodiumCall* call; /* The judge's private, row-major copies of all tensors. */
  const PodiumSetting* settings;
  const PodiumParam* tolerances;
  int32_t setting_count;
  int32_t tolerance_count;
  uint64_t key[2];    /* The only source of randomness. */
  int32_t may_sample; /* `check` may look at a part only, chosen by `key`. */
  int32_t reserved;
} PodiumTask;

typedef struct PodiumFinding {
  int32_t passed;
  int32_t sampled; /* Only a part was checked. */
  double error;    /* The worst error, in the unit of `limit`. */
  double limit;
  char message[PODIUM_MESSAGE_BYTES];
} PodiumFinding;

/* All return 0, or put the reason of the problem's own failure in task->call->message. */
typedef struct PodiumProblem {
  PodiumVersion version;
  int32_t (*make_weights)(const PodiumTask* task);
  int32_t (*make_inputs)(const PodiumTask* task);
  int32_t (*check)(const PodiumTask* task, PodiumFinding* finding);
} PodiumProblem;

/* A way to write the outputs, right or wrong, with which the checker itself is tested. */
typedef struct PodiumSolver {
  const char* name;
  int32_t honest; /* Must pass every case. Otherwise it must fail at least one. */
  const void* context;
  int32_t (*solve)(const void* context, const PodiumTask* task);
} PodiumSolver;

typedef struct PodiumSolvers {
  PodiumVersion version;
  const PodiumSolver* solvers;
  int32_t count;
} PodiumSolvers;

/* Exported by problem.cpp and by mutants.cpp. */
__attribute__((visibility("default"))) const PodiumProblem* podium_problem(void);
__attribute__((visibility("default"))) const PodiumSolvers* podium_solvers(void);

#ifdef __cplusplus
}
#endif

#endif /* PODIUM_PROBLEM_ABI_H_ */
