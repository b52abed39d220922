#include "judge/problem.h"

#include "base/hash.h"
#include "base/library.h"
#include "model/json.h"

namespace podium {
namespace {

fs::path file_of(const Spec& spec, PluginKind kind) {
  return spec.folder / (kind == PluginKind::kProblem ? "problem.cpp" : "mutants.cpp");
}

fs::path compiled(const Spec& spec, const Compiler& compiler, PluginKind kind) {
  const fs::path file = file_of(spec, kind);
  const auto result = compiler.compile(load_unit_with_headers(file), kind);
  if (const auto* fault = std::get_if<Fault>(&result)) {
    throw UsageError("{} does not compile:\n{}", file.string(), fault->message);
  }
  return std::get<Plugin>(result).file;
}

}  // namespace

void load_reference_library(const Paths& paths, DeviceKind kind) {
  // Both are read when the library loads. The reference's threads must not spin while an entry is
  // timed.
  setenv("OMP_WAIT_POLICY", "passive", 1);
  setenv("OPENBLAS_NUM_THREADS", "1", 1);
  const fs::path file =
      paths.libraries() / fmt::format("libpodium_reference_{}.so", to_string(kind));
  if (dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr) {
    throw JudgeError("cannot load the reference library: {}", dlerror());
  }
}

Problem::Problem(Spec spec, const Paths& paths, const Compiler& compiler, DeviceKind kind)
    : spec_(std::move(spec)),
      hash_(Hasher()
                .add(read_text(spec_.folder / "spec.json", kMaxJsonBytes))
                .add(load_unit_with_headers(file_of(spec_, PluginKind::kProblem)).hash())
                .hex()) {
  load_reference_library(paths, kind);
  code_ = &load_plugin<PodiumProblem>(compiled(spec_, compiler, PluginKind::kProblem),
                                      "podium_problem");
}

void Problem::precompile(const Spec& spec, const Compiler& compiler, PluginKind kind) {
  compiled(spec, compiler, kind);
}

std::span<const PodiumSolver> Problem::solvers(const Compiler& compiler) const {
  const PodiumSolvers table =
      load_plugin<PodiumSolvers>(compiled(spec_, compiler, PluginKind::kSolvers), "podium_solvers");
  if (table.count < 1 || table.solvers[0].honest == 0) {
    throw UsageError("{}: the first solver must be the reference, and honest",
                     file_of(spec_, PluginKind::kSolvers).string());
  }
  return {table.solvers, static_cast<size_t>(table.count)};
}

}  // namespace podium
