// The NVFP4 dual GEMM, tuned for Hopper. kernel.cuh has the plan.
// podium: arch sm_90a
#include <podium/entry.h>

#include <string>

#include "launch.cuh"

namespace dual_gemm {

inline Problem problem_of(const podium::Call& call) {
  const auto operand = [&](const std::string& name) {
    return Operand{call.input<podium::e2m1x2>(name).data,
                   call.input<podium::e4m3>("sf" + name + "_permuted").data};
  };
  const auto size = [&](const char* name) { return call.param<unsigned>(name); };
  return {{size("l"), size("m"), size("n"), size("k")},
          operand("a"),
          {operand("b1"), operand("b2")},
          call.output<__half>("c").data};
}

class Entry {
 public:
  explicit Entry(const podium::Call& call) : Entry(problem_of(call)) {}

  void run(const podium::Call& call) { launch_(call.stream()); }

 private:
  explicit Entry(const Problem& problem)
      : launch_(problem, choose_plan(problem.shape, kit::multiprocessor_count())) {}

  Launch launch_;
};

}  // namespace dual_gemm

PODIUM_ENTRY_WITH_SETUP(dual_gemm::Entry)
