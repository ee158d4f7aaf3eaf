// The headers that jitops never reads, because a compiler or a shim supplies what they declare.
#pragma once

#include <string_view>

namespace jitops::frontend {

// The host's shim for a header of torch's, pybind11's, CUDA's or OpenMP's; empty for any other.
std::string_view shim_for(std::string_view header);

bool is_torchs(std::string_view header);

// One that has a shim, or belongs to C, C++, POSIX or Python.
bool is_librarys(std::string_view header);

}  // namespace jitops::frontend
