#include "compile/directives.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace podium {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kMaxWords = 256, kMaxWordBytes = 200;
constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kMacroCharacters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_=.+-";

Words allowed_libraries(DeviceKind kind) {
  if (kind == DeviceKind::kCpu) return {"openblas", "lapacke"};
  return {"cublas", "cublasLt", "cusolver", "cusparse", "cufft", "cudnn", "nvrtc", "cuda"};
}

// None of these reads a file or runs a program.
Words allowed_flags(DeviceKind kind) {
  Words flags = {"-O0", "-O1", "-O2", "-O3", "-g"};
  const Words cpu = {"-march=native",  "-fopenmp",          "-ffast-math",
                     "-funroll-loops", "-ffp-contract=off", "-ffp-contract=fast"};
  const Words cuda = {"--use_fast_math",   "--extended-lambda", "--expt-relaxed-constexpr",
                      "--fmad=false",      "--ftz=true",        "--prec-div=false",
                      "--prec-sqrt=false", "-lineinfo",         "--extra-device-vectorization"};
  const Words& more = kind == DeviceKind::kCpu ? cpu : cuda;
  flags.insert(flags.end(), more.begin(), more.end());
  return flags;
}

bool has_form(std::string_view word, std::string_view prefix, std::string_view characters) {
  return word.size() > prefix.size() && word.starts_with(prefix) &&
         word.find_first_not_of(characters, prefix.size()) == std::string_view::npos;
}

class Reader {
 public:
  explicit Reader(DeviceKind kind) : kind_(kind) {}

  // Returns what is wrong with the words after "podium:".
  std::optional<std::string> read(const Words& words) {
    if (words.size() < 2) return "expected 'link', 'flags' or 'arch', then at least one word";
    for (size_t i = 1; i < words.size(); ++i) {
      if (++word_count_ > kMaxWords || words[i].size() > kMaxWordBytes) {
        return fmt::format("directives may hold {} words of {} bytes", kMaxWords, kMaxWordBytes);
      }
      if (auto complaint = add(words[0], words[i])) return complaint;
    }
    return std::nullopt;
  }

  const Directives& directives() const { return directives_; }

 private:
  std::optional<std::string> add(const std::string& verb, const std::string& word) {
    if (verb == "link") return add_listed(word, allowed_libraries(kind_), directives_.libraries);
    if (verb == "flags") {
      const bool cuda = kind_ == DeviceKind::kCuda;
      if (!has_form(word, "-D", kMacroCharacters) &&
          !(cuda && has_form(word, "--maxrregcount=", kDigits))) {
        return add_listed(word, allowed_flags(kind_), directives_.flags);
      }
      directives_.flags.push_back(word);
      return std::nullopt;
    }
    if (verb == "arch") {
      if (!has_form(word, "sm_", "0123456789af")) {
        return fmt::format("'{}' is not a GPU architecture such as sm_90a", word);
      }
      directives_.archs.push_back(word);
      return std::nullopt;
    }
    return fmt::format("unknown directive '{}'; {}", verb.substr(0, kMaxWordBytes),
                       suggest(verb, {"link", "flags", "arch"}));
  }

  std::optional<std::string> add_listed(const std::string& word, const Words& allowed,
                                        Words& chosen) const {
    if (std::ranges::count(allowed, word) == 0) {
      return fmt::format("'{}' is not allowed in a {} entry; {}", word, to_string(kind_),
                         suggest(word, allowed));
    }
    if (std::ranges::count(chosen, word) == 0) chosen.push_back(word);
    return std::nullopt;
  }

  DeviceKind kind_;
  Directives directives_;
  size_t word_count_ = 0;
};

// What follows "// podium:", if the line starts so.
std::optional<std::string_view> directive_in(std::string_view line) {
  for (const std::string_view token : {"//", "podium:"}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with(token)) return std::nullopt;
    line.remove_prefix(token.size());
  }
  if (line.starts_with(':')) return std::nullopt;  // A comment that starts with a podium:: name.
  return line.substr(0, line.find("//"));
}

}  // namespace

std::variant<Directives, Fault> read_directives(const Source& source) {
  Reader reader(source.required_device().value());
  for (const auto& [name, content] : source.files) {
    std::string_view text = content;
    for (int number = 1; !text.empty(); ++number) {
      const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
      text.remove_prefix(line.size());
      text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(text.size(), 1));
      const auto directive = directive_in(line);
      if (!directive) continue;
      if (const auto complaint = reader.read(split(*directive, " \t"))) {
        return Fault{Verdict::kCompileError,
                     printable(fmt::format("{}:{}: {}", name, number, *complaint))};
      }
    }
  }
  return reader.directives();
}

}  // namespace podium
