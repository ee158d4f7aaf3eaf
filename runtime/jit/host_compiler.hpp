// The C++ compiler that the emulator and the builder of extensions both use.
#pragma once

#include <string>
#include <vector>

namespace jitops {

// The words of CXX, quoted as in a shell, or else c++. Throws a value error if a quote is never closed.
std::vector<std::string> host_compiler();

}  // namespace jitops
