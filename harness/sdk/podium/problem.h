// What a problem's generator, checker and mutants are written against.
#pragma once

#include <podium/problem_abi.h>
#include <podium/tensor.h>

#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

namespace podium {

// One case, on the judge's own copies of the tensors.
class Task : public Arguments {
 public:
  explicit Task(const PodiumTask& task) : Arguments(*task.call), task_(&task) {}

  // A tensor of any role, for writing.
  template <class T>
  Tensor<T> tensor(std::string_view name) const {
    return view<T>(find(name));
  }

  // A value of the case's "inputs" object.
  std::string setting(std::string_view name) const {
    return detail::find_named(task_->settings, task_->setting_count, name, "input setting").text;
  }

  double number(std::string_view name) const {
    const std::string text = setting(name);
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (text.empty() || *end != '\0') {
      throw std::invalid_argument("the input setting '" + std::string(name) + "' is not a number");
    }
    return value;
  }

  // The position of a setting's value among `known`.
  int choice(std::string_view name, std::initializer_list<const char*> known) const {
    const std::string value = setting(name);
    std::string names;
    int position = 0;
    for (const char* candidate : known) {
      if (value == candidate) return position;
      names.append(" ").append(candidate);
      ++position;
    }
    throw std::invalid_argument("the input setting '" + std::string(name) + "' is '" + value +
                                "'; known:" + names);
  }

  double tolerance(std::string_view name) const {
    return detail::find_named(task_->tolerances, task_->tolerance_count, name, "tolerance").value;
  }

  uint64_t key(int word) const { return task_->key[word]; }
  bool may_sample() const { return task_->may_sample != 0; }

 private:
  const PodiumTask* task_;
};

// A checker's answer. `message` says where the output is wrong, and found against expected.
struct Finding {
  double error = 0;
  double limit = 0;
  std::string message;
  bool sampled = false;

  bool passed() const { return error <= limit; }  // False for NaN.
};

// The finding that uses more of its limit; a failure before any pass.
inline Finding worse(const Finding& a, const Finding& b) {
  Finding result = !a.passed() || (b.passed() && a.error * b.limit >= b.error * a.limit) ? a : b;
  result.sampled = a.sampled || b.sampled;
  return result;
}

struct Solver {
  enum Kind { kWrong, kHonest };
  const char* name;
  Kind kind;
  void (*solve)(const Task&);
};

inline void no_weights(const Task&) {}

namespace detail {

template <void (*kMake)(const Task&)>
int32_t make(const PodiumTask* task) {
  return guarded(task->call->message, [&] { kMake(Task(*task)); });
}

template <Finding (*kCheck)(const Task&)>
int32_t check(const PodiumTask* task, PodiumFinding* out) {
  return guarded(task->call->message, [&] {
    const Finding finding = kCheck(Task(*task));
    *out = {finding.passed() ? 1 : 0, finding.sampled ? 1 : 0, finding.error, finding.limit, {}};
    std::snprintf(out->message, sizeof out->message, "%s", finding.message.c_str());
  });
}

inline int32_t solve(const void* solver, const PodiumTask* task) {
  return guarded(task->call->message,
                 [&] { static_cast<const Solver*>(solver)->solve(Task(*task)); });
}

class SolverTable {
 public:
  SolverTable(std::initializer_list<Solver> solvers) : solvers_(solvers) {
    for (const Solver& solver : solvers_) {
      rows_.push_back({solver.name, solver.kind == Solver::kHonest ? 1 : 0, &solver, solve});
    }
    table_ = {{PODIUM_ABI_MAJOR, PODIUM_ABI_MINOR}, rows_.data(), static_cast<int>(rows_.size())};
  }
  const PodiumSolvers* get() const { return &table_; }

 private:
  std::vector<Solver> solvers_;
  std::vector<PodiumSolver> rows_;
  PodiumSolvers table_{};
};

}  // namespace detail
}  // namespace podium

// Exports a problem: two `void(const Task&)` generators and a `Finding(const Task&)` checker.
#define PODIUM_PROBLEM(make_weights, make_inputs, checker)                        \
  extern "C" const PodiumProblem* podium_problem() {                              \
    static constexpr PodiumProblem kProblem{{PODIUM_ABI_MAJOR, PODIUM_ABI_MINOR}, \
                                            podium::detail::make<make_weights>,   \
                                            podium::detail::make<make_inputs>,    \
                                            podium::detail::check<checker>};      \
    return &kProblem;                                                             \
  }

// Exports a list of podium::Solver. The first is the reference.
#define PODIUM_SOLVERS(...)                                      \
  extern "C" const PodiumSolvers* podium_solvers() {             \
    static const podium::detail::SolverTable table{__VA_ARGS__}; \
    return table.get();                                          \
  }
