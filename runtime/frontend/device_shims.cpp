#include "frontend/device_shims.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace jitops::frontend {

std::string shim_includes(const std::unordered_set<std::string_view>& names) {
  const auto uses = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(names, [&](std::string_view name) {
      return std::ranges::any_of(parts,
                                 [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
    });
  };
  const auto include = [](std::string_view shim) { return concat("#include \"shims/", shim, ".cuh\"\n"); };
  const bool uses_torch = names.contains("at") || names.contains("c10") || names.contains("torch");
  if (uses_torch || uses({"C10_", "THC", "gpuAtomic", "CUDA_KERNEL_"})) return include("torch");
  if (uses({"half", "bfloat16"})) return include("halves");
  return include(names.contains("std") ? "std" : "cuda");
}

}  // namespace jitops::frontend
