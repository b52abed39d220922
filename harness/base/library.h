#pragma once

#include <dlfcn.h>
#include <podium/abi.h>

#include <filesystem>

#include "base/error.h"

namespace podium {

// Loads a plugin for the life of the process, and returns the table that its `symbol` gives, once
// the table's version is known to fit.
template <class Table>
const Table& load_plugin(const std::filesystem::path& path, const char* symbol) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = library == nullptr ? nullptr : dlsym(library, symbol);
  if (function == nullptr) throw JudgeError("cannot load the compiled code: {}", dlerror());
  const Table* table = reinterpret_cast<const Table* (*)()>(function)();
  if (table == nullptr) throw JudgeError("{}() returned null", symbol);
  if (table->version.major != PODIUM_ABI_MAJOR || table->version.minor > PODIUM_ABI_MINOR) {
    throw JudgeError("the code was written for ABI {}.{}, and this podium has {}.{}",
                     table->version.major, table->version.minor, PODIUM_ABI_MAJOR,
                     PODIUM_ABI_MINOR);
  }
  return *table;
}

}  // namespace podium
