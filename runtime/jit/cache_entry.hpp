// The format of one file in the cache: a few lines of text, then the compiled code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitops {

inline constexpr int kCacheFormat = 1;

struct CacheEntry {
  std::string identity;
  std::string kernel;
  std::string target;    // sm_90, compute_80 or emulator
  std::string compiler;  // its name and exact version: nvrtc 13.0.88
  bool prebuilt = false;
  std::string symbol;                // of the entry point, then of each variable's storage and pointer, between spaces
  std::vector<uint32_t> parameters;  // see LoadedKernel
  std::string image;

  // One file per target and compiler major version: sm_90.nvrtc13.kernel
  [[nodiscard]] std::string file_name() const;

  [[nodiscard]] std::string encode() const;

  // Empty if the bytes are of another format, truncated or altered.
  static std::optional<CacheEntry> decode(std::string_view bytes);
};

inline constexpr std::string_view kEntrySuffix = ".kernel";

}  // namespace jitops
