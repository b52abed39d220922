// A problem with its code compiled for one device and loaded into the judge.
#pragma once

#include <podium/problem_abi.h>

#include <span>

#include "compile/compiler.h"
#include "model/spec.h"

namespace podium {

// A problem's plugin names this library without a path, so that the cache survives a move of the
// installed tree. It must therefore be loaded first.
void load_reference_library(const Paths& paths, DeviceKind kind);

class Problem {
 public:
  // Throws a UsageError if problem.cpp is missing or does not compile.
  Problem(Spec spec, const Paths& paths, const Compiler& compiler, DeviceKind kind);

  // Fills the cache, so that the constructor and solvers() need not wait.
  static void precompile(const Spec& spec, const Compiler& compiler, PluginKind kind);

  const Spec& spec() const { return spec_; }
  const std::string& hash() const { return hash_; }
  const PodiumProblem& code() const { return *code_; }

  // The table in mutants.cpp. Its first row is the reference.
  std::span<const PodiumSolver> solvers(const Compiler& compiler) const;

 private:
  Spec spec_;
  std::string hash_;
  const PodiumProblem* code_ = nullptr;
};

}  // namespace podium
