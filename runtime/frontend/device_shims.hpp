// Which of kernels_src/shims a kernel needs. Each costs the compiler time, so a kernel gets only those that it names.
#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

namespace jitops::frontend {

// Patterns are separated by spaces. A * at either end of one stands for any text.
bool names_any(const std::unordered_set<std::string_view>& names, std::string_view patterns);

// The #include lines for device code that uses these identifiers.
std::string shim_includes(const std::unordered_set<std::string_view>& names);

}  // namespace jitops::frontend
