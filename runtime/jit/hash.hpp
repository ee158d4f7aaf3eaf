#pragma once

#include <string>
#include <string_view>

namespace jitops {

inline constexpr size_t kHashDigits = 32;

// XXH3-128, in lower-case hexadecimal.
std::string hash_text(std::string_view bytes);

inline bool looks_like_hash(std::string_view text, size_t digits = kHashDigits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace jitops
