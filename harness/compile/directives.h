// The comment lines with which an entry asks for libraries, flags and a GPU:
//
//   // podium: link cublas cusolver
//   // podium: flags --use_fast_math -DTILE=64
//   // podium: arch sm_90a
#pragma once

#include <variant>

#include "compile/source.h"
#include "model/verdict.h"

namespace podium {

struct Directives {
  std::vector<std::string> libraries;
  std::vector<std::string> flags;
  std::vector<std::string> archs;  // Empty: any GPU.
};

// Reads every file of `source`. Anything off the allowed lists is a compile error.
std::variant<Directives, Fault> read_directives(const Source& source);

}  // namespace podium
