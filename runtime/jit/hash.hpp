#pragma once

#include <string>
#include <string_view>

namespace jitops {

inline constexpr size_t kHashDigits = 32;

// XXH3-128, in lower-case hexadecimal.
std::string hash_text(std::string_view bytes);

}  // namespace jitops
