#include "compile/toolchain.h"

#include "base/error.h"
#include "base/text.h"
#include "sandbox/child.h"

namespace podium {
namespace {

constexpr double kVersionTimeLimitSeconds = 30;

// The first line of `program --version` that holds `marker`.
std::string version_line(const fs::path& program, std::string_view marker) {
  ChildOptions options;
  options.argv = {program, "--version"};
  options.folder = "/";
  const ChildResult result = run_child(options, kVersionTimeLimitSeconds);
  for (const std::string& line : split(result.output, "\n")) {
    if (result.exit.succeeded() && line.find(marker) != std::string::npos) return line;
  }
  throw JudgeError("{} --version {}: {}", program.string(), result.exit.describe(), result.output);
}

// The folder above its `bin`, unless that would open the whole machine or the user's home.
fs::path installation_of(const fs::path& program) {
  const fs::path bin = fs::canonical(program).parent_path(), top = bin.parent_path();
  const fs::path home = environment("HOME").value_or("/");
  return top == "/" || top == home || top == home / ".local" ? bin : top;
}

Toolchain find_host_compiler() {
  const auto program = find_program("g++");
  if (!program) throw JudgeError("g++ is not on PATH; install it with `apt-get install g++`");
  return {
      *program, {program->parent_path(), installation_of(*program)}, version_line(*program, "")};
}

}  // namespace

Toolchain find_toolchain(DeviceKind kind) {
  Toolchain host = find_host_compiler();
  if (kind == DeviceKind::kCpu) return host;
  auto nvcc = find_program("nvcc");
  if (!nvcc)
    nvcc = find_program(environment("CUDA_HOME").value_or("/usr/local/cuda") + "/bin/nvcc");
  if (!nvcc) throw JudgeError("nvcc was not found; install the CUDA toolkit, or set CUDA_HOME");
  const std::string release = version_line(*nvcc, "release");
  host.folders.push_back(installation_of(*nvcc));
  return {fs::canonical(*nvcc), host.folders,
          fmt::format("nvcc {}, with {}", release.substr(release.find("release")), host.version)};
}

}  // namespace podium
