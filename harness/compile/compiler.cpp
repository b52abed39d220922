#include "compile/compiler.h"

#include <algorithm>
#include <fstream>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "compile/directives.h"
#include "compile/python.h"
#include "sandbox/child.h"
#include "sandbox/layers.h"

namespace podium {
namespace {

using Words = std::vector<std::string>;

constexpr const char* kOutput = "podium-plugin.so";
// Links in the build folder to the installed tree. nvcc passes paths through a shell, so it is
// only ever shown names that we chose.
constexpr const char* kIncludeLink = ".podium-include";
constexpr const char* kLibraryLink = ".podium-lib";

void append(Words& words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
}

const char* exported_symbol(PluginKind kind) {
  constexpr const char* kSymbols[] = {"podium_entry", "podium_problem", "podium_solvers"};
  return kSymbols[static_cast<int>(kind)];
}

void hash_headers(Hasher& hasher, const fs::path& folder) {
  std::set<fs::path> files;
  for (const auto& item : fs::recursive_directory_iterator(folder)) {
    if (item.is_regular_file()) files.insert(item.path());
  }
  for (const fs::path& file : files) {
    hasher.add(file.lexically_relative(folder).string()).add(read_text(file, kMaxSourceBytes));
  }
}

void write_scratch(const fs::path& path, const std::string& text) {
  create_folder(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush)) {
    throw JudgeError("cannot write {}: {}", path.string(), errno_text());
  }
}

// Writes the source into `folder`, and each unit once more under a plain name, which it returns.
Words lay_out(const Source& source, const fs::path& folder, bool all_cuda) {
  for (const auto& [name, text] : source.files) write_scratch(folder / name, text);
  Words units;
  for (const std::string& name : source.units) {
    std::string shown = printable(name);
    std::ranges::replace_if(
        shown, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '_');
    units.push_back(fmt::format("podium-unit-{}.{}", units.size(),
                                all_cuda || is_cuda_unit(name) ? "cu" : "cpp"));
    write_scratch(folder / units.back(),
                  fmt::format("#line 1 \"{}\"\n{}\n", shown, source.files.at(name)));
  }
  return units;
}

std::string explain(const ChildResult& result, PluginKind kind) {
  if (result.timed_out)
    return fmt::format("the compiler did not finish in {} s", Compiler::kTimeLimitSeconds);
  std::string text = replace_all(result.output, std::string(kIncludeLink) + "/", "");
  while (text.ends_with('\n')) text.pop_back();
  if (text.empty()) return "the compiler " + result.exit.describe();
  if (kind == PluginKind::kEntry && text.find("required symbol") != std::string::npos) {
    text += "\nan entry ends with PODIUM_ENTRY(function) or PODIUM_ENTRY_WITH_SETUP(Class)";
  }
  return text;
}

}  // namespace

Compiler::Compiler(Paths paths, DeviceFacts device)
    : paths_(std::move(paths)),
      device_(std::move(device)),
      toolchain_(find_toolchain(device_.kind)) {}

std::variant<Plugin, Fault> Compiler::compile(const Source& source, PluginKind kind) const {
  if (source.is_python()) {
    auto staged = stage_python(source, paths_, device_.kind);
    if (auto* plugin = std::get_if<Plugin>(&staged)) {  // It may compile extensions as it runs.
      plugin->needs.insert(plugin->needs.end(), toolchain_.folders.begin(),
                           toolchain_.folders.end());
    }
    return staged;
  }
  const auto planned = command_for(source, kind);
  if (const auto* fault = std::get_if<Fault>(&planned)) return *fault;
  const auto& command = std::get<Command>(planned);

  const fs::path stem = paths_.cache() / cache_key(source, kind, command);
  const Plugin plugin{stem.string() + ".so", toolchain_.folders, version(),
                      join(command.flags, " ")};
  if (fs::exists(plugin.file)) return plugin;
  create_folder(paths_.cache());
  const FileLock one_compile_a_source(stem.string() + ".lock");
  if (fs::exists(plugin.file)) return plugin;
  if (const auto fault = build(source, kind, command, plugin.file)) return *fault;
  return plugin;
}

std::variant<Compiler::Command, Fault> Compiler::command_for(const Source& source,
                                                             PluginKind kind) const {
  Command command{{"-std=c++20", "-O3", "-shared"}, {}};
  const auto add_host_flag = [&](const std::string& flag) {
    command.flags.push_back(cuda() ? "-Xcompiler=" + flag : flag);
  };
  add_host_flag("-fPIC");
  add_host_flag("-fvisibility=hidden");
  if (cuda()) {
    command.flags.push_back(
        fmt::format("-gencode=arch=compute_{0},code=sm_{0}", device_.arch.substr(3)));
  }
  const std::string linker = cuda() ? "-Xlinker=" : "-Wl,";
  command.libraries = {linker + "--no-undefined",
                       linker + "--require-defined=" + exported_symbol(kind)};

  if (kind != PluginKind::kEntry) {
    // With no fused multiply-add, a generator gives the same bits on both devices.
    add_host_flag("-ffp-contract=off");
    append(command.flags,
           cuda() ? Words{"--fmad=false", "--extended-lambda", "--expt-relaxed-constexpr"}
                  : Words{"-fopenmp", "-fno-math-errno"});
    command.libraries.push_back(fmt::format("-lpodium_reference_{}", to_string(device_.kind)));
    return command;
  }

  const auto read = read_directives(source);
  if (const auto* fault = std::get_if<Fault>(&read)) return *fault;
  const auto& asked = std::get<Directives>(read);
  const auto fits = [&](const std::string& arch) {
    return arch == device_.arch || arch + "a" == device_.arch;
  };
  if (!asked.archs.empty() && std::ranges::none_of(asked.archs, fits)) {
    return Fault{Verdict::kUnsupported,
                 fmt::format("the entry needs {}, and {} is {}", join(asked.archs, " or "),
                             device_.name, device_.arch)};
  }
  if (!cuda()) command.flags.emplace_back("-fopenmp-simd");
  if (std::ranges::any_of(asked.flags, [](const auto& flag) { return flag.starts_with("-O"); })) {
    std::erase(command.flags, "-O3");  // nvcc refuses a second level.
  }
  append(command.flags, asked.flags);
  for (const std::string& library : asked.libraries) command.libraries.push_back("-l" + library);
  return command;
}

Words Compiler::path_arguments(PluginKind kind) const {
  Words words = {fmt::format("-I{}", kIncludeLink), "-I.", "-o", kOutput};
  if (kind != PluginKind::kEntry) words.push_back(fmt::format("-L{}", kLibraryLink));
  if (cuda()) {
    const fs::path toolkit = toolchain_.program.parent_path().parent_path();
    words.push_back("-Xlinker=-rpath=" + (toolkit / "lib64").string());
  }
  return words;
}

std::string Compiler::cache_key(const Source& source, PluginKind kind,
                                const Command& command) const {
  Hasher hasher;
  hasher.add(PODIUM_VERSION).add(source.hash()).add(toolchain_.program.string());
  hasher.add(toolchain_.version).add(join(command.flags, "\n")).add(join(command.libraries, "\n"));
  if (!cuda()) hasher.add(device_.name);  // -march=native depends on it.
  hash_headers(hasher, paths_.include() / "podium");
  if (kind != PluginKind::kEntry) {
    hash_headers(hasher, paths_.include() / "reference");
  } else if (std::ranges::any_of(source.files, [](const auto& file) {
               return file.second.find("kit/") != std::string::npos;
             })) {
    hash_headers(hasher, paths_.include() / "kit");
  }
  return hasher.hex();
}

std::optional<Fault> Compiler::build(const Source& source, PluginKind kind, const Command& command,
                                     const fs::path& target) const {
  const TempFolder folder(paths_.scratch());
  fs::create_directory_symlink(paths_.include(), folder.path() / kIncludeLink);
  fs::create_directory_symlink(paths_.libraries(), folder.path() / kLibraryLink);

  ChildOptions options;
  options.jail = jail_command(
      paths_, {.read = toolchain_.folders, .write = {}, .keeps_folder = true}, folder.path());
  options.argv = {toolchain_.program};
  append(options.argv, command.flags);
  append(options.argv, path_arguments(kind));
  append(options.argv, lay_out(source, folder.path(), cuda() && kind != PluginKind::kEntry));
  append(options.argv, command.libraries);
  options.folder = folder.path();
  share_with_sandbox(folder.path());
  options.memory_bytes = kMemoryBytes;
  options.keep_output_start = true;
  const ChildResult result = run_child(options, kTimeLimitSeconds);
  if (!result.exit.succeeded()) {
    constexpr uintmax_t kNearlyFullBytes = 16 << 20;
    if (fs::space(folder.path()).available < kNearlyFullBytes) {
      throw JudgeError("the disk that holds {} is full", paths_.cache().string());
    }
    return Fault{Verdict::kCompileError, explain(result, kind)};
  }

  // Copied rather than moved: the file belongs to the sandbox's user, and might be a link.
  const fs::path built = folder.path() / kOutput;
  if (fs::is_symlink(built)) return Fault{Verdict::kCompileError, "the compiler wrote no plugin"};
  write_file(target, read_text(built, Child::kFileBytes));
  share_with_sandbox(target);
  return std::nullopt;
}

}  // namespace podium
