#include "jit/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace jitops {

std::string hash_text(std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  XXH128_canonical_t canonical;
  XXH128_canonicalFromHash(&canonical, XXH3_128bits(bytes.data(), bytes.size()));
  std::string text;
  for (const unsigned char byte : canonical.digest) text += {kHex[byte / 16], kHex[byte % 16]};
  return text;
}

}  // namespace jitops
