// Everything that a compiler is given for one variant, and the identity derived from it.
#pragma once

#include <string>
#include <vector>

#include "jit/kernel.hpp"
#include "jit/sources.hpp"

namespace jitops {

struct Program {
  std::string name;
  std::string entry;  // an extern "C" function, so that no compiler's mangling matters
  std::string source;
  std::vector<SourceFile> headers;  // only those that the source reaches
  std::vector<std::string> options;

  // Depends on the source, the headers, the options and the cache format; never on a path or a time.
  [[nodiscard]] std::string identity() const;
};

// `prologue` goes before the kernel's source.
Program make_program(const Variant& variant, std::vector<std::string> options, std::string_view prologue = {});

}  // namespace jitops
