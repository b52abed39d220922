#include "compile/source.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace podium {
namespace {

constexpr size_t kMaxFolderItems = 20 * kMaxSourceFiles;

std::string extension_of(const fs::path& path) { return lowercase(path.extension()); }

bool is_header(const fs::path& path) {
  static const std::set<std::string> extensions = {".h",   ".hh",  ".hpp", ".hxx",
                                                   ".cuh", ".inc", ".inl"};
  return extensions.contains(extension_of(path));
}

bool is_hidden(const fs::path& path) { return path.filename().string().starts_with('.'); }

class Snapshot {
 public:
  explicit Snapshot(fs::path root) : root_(std::move(root)) {}

  void add(const fs::path& path, const std::string& name, bool unit) {
    const std::string& text = source_.files[name] = read_text(path, kMaxSourceBytes);
    if (unit) source_.units.push_back(name);
    bytes_ += text.size();
    if (bytes_ > kMaxSourceBytes || source_.files.size() > kMaxSourceFiles) {
      throw UsageError("{} holds more than the limit of {} or {} source files", root_.string(),
                       byte_size(kMaxSourceBytes), kMaxSourceFiles);
    }
  }

  void add_tree() {
    size_t items = 0;
    for (fs::recursive_directory_iterator item(root_), end; item != end; ++item) {
      if (++items > kMaxFolderItems) {
        throw UsageError("{} holds more than the limit of {} files", root_.string(),
                         kMaxFolderItems);
      }
      const fs::path& path = item->path();
      if (is_hidden(path)) {
        item.disable_recursion_pending();
      } else if (!item->is_directory() && (is_unit(path) || is_header(path))) {
        add(path, path.lexically_relative(root_), item.depth() == 0 && is_unit(path));
      }
    }
  }

  Source take() {
    std::ranges::sort(source_.units);
    return std::move(source_);
  }

 private:
  fs::path root_;
  Source source_;
  size_t bytes_ = 0;
};

}  // namespace

bool Source::is_python() const { return is_python_file(units.front()); }

std::optional<DeviceKind> Source::required_device() const {
  if (is_python()) return std::nullopt;
  return std::ranges::any_of(units, is_cuda_unit) ? DeviceKind::kCuda : DeviceKind::kCpu;
}

std::string Source::hash() const {
  Hasher hasher;
  for (const auto& [name, text] : files) hasher.add(name).add(text);
  return hasher.hex();
}

bool is_cuda_unit(const fs::path& path) { return extension_of(path) == ".cu"; }

bool is_python_file(const fs::path& path) { return extension_of(path) == ".py"; }

bool is_unit(const fs::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".cu" || extension == ".cpp" || extension == ".cc" || extension == ".cxx";
}

Source load_entry(const fs::path& path) try {
  Snapshot snapshot(path);
  if (fs::is_directory(path)) {
    snapshot.add_tree();
  } else if (is_unit(path) || is_python_file(path)) {
    snapshot.add(path, path.filename(), true);
  } else if (fs::exists(path)) {
    throw UsageError("{} is not an entry: expected a .cpp, .cu or .py file, or a folder",
                     path.string());
  } else {
    throw UsageError("cannot read {}: no such file or folder", path.string());
  }
  Source source = snapshot.take();
  if (source.units.empty())
    throw UsageError("the folder {} has no .cpp or .cu file", path.string());
  return source;
} catch (const fs::filesystem_error& error) {
  throw UsageError("cannot read {}: {}", path.string(), error.code().message());
}

Source load_unit_with_headers(const fs::path& file) {
  Snapshot snapshot(file.parent_path());
  snapshot.add(file, file.filename(), true);
  for (const auto& item : fs::directory_iterator(file.parent_path())) {
    if (is_header(item) && !is_hidden(item)) snapshot.add(item, item.path().filename(), false);
  }
  return snapshot.take();
}

std::string default_entry_name(const fs::path& path) {
  return fs::is_directory(path) ? fs::canonical(path).filename() : path.stem();
}

}  // namespace podium
