// The C++ compiler that the emulator and the builder of extensions both use.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitops {

#ifdef __aarch64__
inline constexpr std::string_view kHostProcessor = "aarch64";
#else
inline constexpr std::string_view kHostProcessor = "x86_64";
#endif

// The words of CXX, quoted as in a shell, or else c++, or else the packaged compiler, which CXX=ziglang also names.
// Throws a value error if a quote is never closed, or if CXX names that compiler and it is not installed.
std::vector<std::string> host_compiler();

// The compiler of the extra `jitops[compiler]`, aimed at glibc 2.17. Empty if it is not installed.
std::vector<std::string> packaged_compiler();

bool is_zig(const std::vector<std::string>& compiler);

// Where zig keeps the C++ library that it builds at its first link. Empty to leave the choice to zig.
std::string zig_cache_folder();

}  // namespace jitops
