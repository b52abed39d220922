#include "cli/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace podium {
namespace {

constexpr const char* kEraseLine = "\r\x1b[K";

void put(std::FILE* stream, const std::string& text) {
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
  // A reader that has left, such as `head`, is no reason to stop judging.
  if (!written && stream == stdout && errno != EPIPE) {
    throw JudgeError("cannot write to stdout: {}", errno_text());
  }
}

}  // namespace

Console::Console(std::string json_target)
    : json_target_(std::move(json_target)),
      terminal_(isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb") {
  if (json_target_ == "/dev/stdout") json_target_ = "-";
  if (!json_target_.empty() && json_target_ != "-") require_writable(json_target_);
}

void Console::say(const std::string& text) {
  clear_progress();
  put(json_target_ == "-" ? stderr : stdout, text);
}

void Console::note(const std::string& line) {
  clear_progress();
  put(stderr, printable(line) + "\n");
}

void Console::json(const std::string& text) {
  clear_progress();
  if (json_target_ == "-") {
    put(stdout, text);
  } else if (!json_target_.empty()) {
    write_file(json_target_, text);
  }
}

void Console::progress(const std::string& text) {
  if (!terminal_) return;
  winsize size{};
  const size_t columns =
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
  put(stderr, kEraseLine + printable(text.substr(0, columns - 1)));
  progress_shown_ = true;
}

void Console::clear_progress() {
  if (std::exchange(progress_shown_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace podium
