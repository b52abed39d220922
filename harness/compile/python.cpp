#include "compile/python.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "sandbox/child.h"
#include "sandbox/layers.h"

namespace podium {
namespace {

constexpr double kTimeLimitSeconds = 60;

void pass_on(std::vector<std::string>& variables, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const auto value = environment(name))
      variables.push_back(fmt::format("{}={}", name, *value));
  }
}

Python ask_interpreter(const Paths& paths) {
  const std::string name = environment("PODIUM_PYTHON").value_or("python3");
  const auto program = find_program(name);
  if (!program) throw JudgeError("{} was not found; install Python, or set PODIUM_PYTHON", name);

  // With the user's own home and folder, which version managers read to choose an interpreter.
  ChildOptions options;
  options.argv = {*program, "-B", paths.python() / "describe.py"};
  options.folder = fs::current_path();
  pass_on(options.variables,
          {"HOME", "PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "PYTHONUSERBASE"});
  const ChildResult result = run_child(options, kTimeLimitSeconds);
  std::map<std::string, std::string> facts;
  for (const std::string& line : split(result.output, "\n")) {
    facts[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  if (!result.exit.succeeded() || !facts.contains("program")) {
    throw JudgeError("{} is not Python 3.10 or later: {}", program->string(), result.output);
  }

  Python python{
      facts["program"], facts["version"], facts.contains("torch"), facts.contains("cuda"), {}, {}};
  for (const std::string& folder : split(facts["folders"], ":"))
    python.folders.emplace_back(folder);
  python.variables = {"PYTHONUSERBASE=" + facts["user_base"], "PYTHONPATH=" + facts["path"],
                      fmt::format("PATH={}:{}", python.program.parent_path().string(),
                                  environment("PATH").value_or("/usr/bin:/bin"))};
  return python;
}

}  // namespace

std::optional<std::string> Python::cannot_run_on(DeviceKind kind) const {
  if (has_torch && (has_cuda || kind == DeviceKind::kCpu)) return std::nullopt;
  return fmt::format(
      "Python entries need PyTorch{}: run `{} -m pip install torch`, or set PODIUM_PYTHON to an "
      "interpreter that has it",
      has_torch ? " with CUDA, or --device cpu" : "", shell_quote(program.string()));
}

const Python& find_python(const Paths& paths) {
  static const Python python = ask_interpreter(paths);
  return python;
}

std::variant<Plugin, Fault> stage_python(const Source& source, const Paths& paths,
                                         DeviceKind kind) {
  const Python* python = nullptr;
  try {
    python = &find_python(paths);
  } catch (const JudgeError& error) {
    return Fault{Verdict::kUnsupported, error.what()};
  }
  if (const auto reason = python->cannot_run_on(kind)) return Fault{Verdict::kUnsupported, *reason};

  const std::string key = Hasher().add(source.hash()).add(python->version).hex();
  Plugin plugin{paths.cache() / (key + ".py"), python->folders, python->version, ""};
  if (fs::exists(plugin.file)) return plugin;
  const auto& [name, text] = *source.files.begin();
  const TempFolder folder(paths.scratch());
  write_file(folder.path() / "entry.py", text);

  ChildOptions options;
  share_with_sandbox(folder.path());
  options.jail = jail_command(paths, {.read = python->folders, .write = {}, .keeps_folder = true},
                              folder.path());
  options.argv = {python->program, "-IB", paths.python() / "check_syntax.py", "entry.py", name};
  options.folder = folder.path();
  options.memory_bytes = Compiler::kMemoryBytes;
  const ChildResult result = run_child(options, kTimeLimitSeconds);
  if (!result.exit.succeeded()) {
    return Fault{Verdict::kCompileError, result.output.empty() ? "Python " + result.exit.describe()
                                                               : indent(result.output, "")};
  }
  write_file(plugin.file, text);
  share_with_sandbox(plugin.file);
  return plugin;
}

}  // namespace podium
