// One value, checked against the type of a foreign kernel's parameter or field and written as the kernel reads it.
#pragma once

#include "authoring/foreign_arguments.hpp"

namespace jitops::authoring {

// Of the largest: an accessor's address, sizes, strides and place.
inline constexpr size_t kMaxPackedBytes = sizeof(int64_t) * (2 + (2 * kMaxRank));

// `code` is one of authoring/parameters.cuh. Throws a type or value error that names the argument.
void pack(uint32_t code, const ForeignValue& given, char* to);

}  // namespace jitops::authoring
