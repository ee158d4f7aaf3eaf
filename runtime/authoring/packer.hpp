// One value, checked against the type of a foreign kernel's parameter or field and written as the kernel reads it.
#pragma once

#include "authoring/foreign_arguments.hpp"

namespace jitops::authoring {

// The layout of shims/tensor_info.h, whose arrays have room for this many dimensions.
inline constexpr int kTensorInfoRank = 25;

// The room that `pack` needs.
size_t most_packed_bytes(uint32_t code);

// `code` is one of authoring/parameters.cuh. Throws a type or value error that names the argument.
void pack(uint32_t code, const ForeignValue& given, char* to);

}  // namespace jitops::authoring
