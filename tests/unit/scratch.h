#pragma once

#include "base/files.h"

namespace podium {

// A folder for one test's files.
class Scratch : public TempFolder {
 public:
  Scratch()
      : TempFolder(fs::temp_directory_path() / ("podium-tests-" + std::to_string(getuid()))) {}

  fs::path write(const fs::path& name, std::string_view text) const {
    write_file(path() / name, text);
    return path() / name;
  }
};

}  // namespace podium
