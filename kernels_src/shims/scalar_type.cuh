// c10::ScalarType, with torch's numbers.
#pragma once

#include "shims/torch.cuh"

// NOLINTBEGIN(*-identifier-naming, *-macro-parentheses): the names are torch's
// clang-format off
#define JITOPS_SCALAR_TYPES(X)                                                                                      \
  X(Byte, 0, UInt8) X(Char, 1, Int8) X(Short, 2, Int16) X(Int, 3, Int32) X(Long, 4, Int64) X(Half, 5, Float16)      \
  X(Float, 6, Float32) X(Double, 7, Float64)
#define JITOPS_SCALAR_NUMBER(name, number, sized) name = number,
#define JITOPS_SCALAR_CONSTANTS(name, number, sized) \
  inline constexpr ScalarType k##name = ScalarType::name, k##sized = k##name;

namespace c10 {
enum class ScalarType : int8_t {
  JITOPS_SCALAR_TYPES(JITOPS_SCALAR_NUMBER) ComplexHalf, ComplexFloat, ComplexDouble, Bool, BFloat16 = 15
};
JITOPS_SCALAR_TYPES(JITOPS_SCALAR_CONSTANTS)
inline constexpr ScalarType kBool = ScalarType::Bool, kBFloat16 = ScalarType::BFloat16;
using Dtype = ScalarType;
}  // namespace c10
// clang-format on
// NOLINTEND(*-identifier-naming, *-macro-parentheses)
