// The files of kernels_src/, which the build embeds as strings.
#pragma once

#include <span>
#include <string_view>

namespace jitops {

// Both views end in a NUL that they do not count.
struct SourceFile {
  std::string_view name;
  std::string_view text;
};

std::span<const SourceFile> embedded_sources();

}  // namespace jitops
