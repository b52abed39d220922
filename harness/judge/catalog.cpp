#include "judge/catalog.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "compile/source.h"

namespace podium {
namespace {

// What a folder holds, sorted, without hidden files. Nothing, if it is no folder.
std::vector<fs::path> visible_items(const fs::path& folder) {
  std::vector<fs::path> items;
  std::error_code ignored;
  for (const auto& item : fs::directory_iterator(folder, ignored)) {
    if (!item.path().filename().string().starts_with('.')) items.push_back(item.path());
  }
  std::ranges::sort(items);
  return items;
}

bool is_problem(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / "spec.json", ignored);
}

}  // namespace

std::vector<fs::path> Catalog::folders() const {
  std::vector<std::string> roots = split(environment("PODIUM_PROBLEM_PATH").value_or(""), ":");
  roots.push_back(paths_.share() / "problems");
  std::vector<fs::path> found;
  for (const fs::path root : roots) {
    if (is_problem(root)) found.push_back(root);
    std::ranges::copy_if(visible_items(root), std::back_inserter(found), is_problem);
  }
  return found;
}

Spec Catalog::load(const fs::path& folder) const {
  return load_spec(folder, paths_.share() / "schemas/spec.schema.json");
}

std::vector<Spec> Catalog::all() const {
  std::vector<Spec> specs;
  for (const fs::path& folder : folders()) {
    Spec spec = load(folder);
    if (std::ranges::count(specs, spec.name, &Spec::name) == 0) specs.push_back(std::move(spec));
  }
  std::ranges::sort(specs, {}, &Spec::name);
  return specs;
}

Spec Catalog::find(const std::string& name_or_folder) const {
  const fs::path path = name_or_folder;
  if (path.filename() == "spec.json") return load(fs::absolute(path).parent_path());
  if (name_or_folder.find('/') != std::string::npos) return load(path);

  // Another problem's broken spec matters only if we find nothing.
  std::vector<std::string> known;
  std::string broken;
  for (const fs::path& folder : folders()) {
    try {
      Spec spec = load(folder);
      if (spec.name == name_or_folder || std::ranges::count(spec.aliases, name_or_folder) > 0) {
        return spec;
      }
      known.push_back(spec.name);
    } catch (const UsageError& error) {
      if (folder.filename() == name_or_folder) throw;
      broken += fmt::format("\n  unreadable: {}", error.what());
    }
  }
  if (!name_or_folder.empty() && is_problem(path)) return load(path);
  throw UsageError("no problem is named '{}'; {}{}", name_or_folder, suggest(name_or_folder, known),
                   broken);
}

std::vector<fs::path> house_entries(const Spec& spec, DeviceKind kind) {
  fs::path folder = spec.folder / "submissions";
  if (!fs::is_directory(folder)) {
    folder = fs::canonical(spec.folder).parent_path().parent_path() / "submissions" / spec.name;
  }
  std::vector<fs::path> entries;
  for (const fs::path& item : visible_items(folder)) {
    const bool is_entry = is_unit(item) || std::ranges::any_of(visible_items(item), is_unit);
    // The house's Python entries are GPU baselines. On the CPU they would only make a run slow.
    if (is_python_file(item) ? kind == DeviceKind::kCuda
                             : is_entry && load_entry(item).runs_on(kind)) {
      entries.push_back(item);
    }
  }
  return entries;
}

fs::path starter(const Spec& spec, const std::string& language) {
  const std::pair<const char*, const char*> files[] = {{"cpp", "starter.cpp"},
                                                       {"cuda", "starter.cu"},
                                                       {"ptx", "starter.ptx"},
                                                       {"python", "starter.py"}};
  std::vector<std::string> known;
  for (const auto& [name, file] : files) {
    fs::path path = spec.folder / "starters" / file;
    if (!fs::exists(path)) continue;
    if (language == name) return path;
    known.emplace_back(name);
  }
  throw UsageError("{} has no starter in '{}'; {}", spec.name, language, suggest(language, known));
}

std::string statement(const Spec& spec) {
  const fs::path file = spec.folder / "statement.md";
  return fs::exists(file) ? read_text(file, kMaxSourceBytes) : "";
}

}  // namespace podium
