// What a command prints: text for people, JSON for programs, and a progress line on a terminal.
#pragma once

#include <string>

namespace podium {

class Console {
 public:
  // `json_target` is a file, "-" or empty. A file that cannot be written is refused now, before any
  // work.
  explicit Console(std::string json_target);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { clear_progress(); }

  // To stdout, or to stderr when JSON has stdout.
  void say(const std::string& text);
  void note(const std::string& line);  // Always to stderr.
  void json(const std::string& text);

  // Replaces the last progress line. Silent unless stderr is a terminal.
  void progress(const std::string& text);

 private:
  void clear_progress();

  std::string json_target_;
  bool terminal_;
  bool progress_shown_ = false;
};

}  // namespace podium
