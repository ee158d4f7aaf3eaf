#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace jitops {

enum class Dtype : uint8_t { float16, bfloat16, float32, float64, int8, int16, int32, int64, uint8, boolean };

struct DtypeInfo {
  Dtype dtype;
  std::string_view name;         // in signatures, records and messages
  std::string_view kernel_name;  // in kernel source
  uint8_t dlpack_code;
  int bytes;
};

inline constexpr std::array<DtypeInfo, 10> kDtypes{{
    {Dtype::float16, "float16", "Half", 2, 2},
    {Dtype::bfloat16, "bfloat16", "BFloat16", 4, 2},
    {Dtype::float32, "float32", "float", 2, 4},
    {Dtype::float64, "float64", "double", 2, 8},
    {Dtype::int8, "int8", "int8", 0, 1},
    {Dtype::int16, "int16", "int16", 0, 2},
    {Dtype::int32, "int32", "int32", 0, 4},
    {Dtype::int64, "int64", "int64", 0, 8},
    {Dtype::uint8, "uint8", "uint8", 1, 1},
    {Dtype::boolean, "bool", "bool", 6, 1},
}};

inline constexpr std::array kFloatDtypes{Dtype::float16, Dtype::bfloat16, Dtype::float32, Dtype::float64};

constexpr const DtypeInfo& info(Dtype dtype) { return kDtypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view to_text(Dtype dtype) { return info(dtype).name; }
constexpr bool is_float(Dtype dtype) { return dtype <= Dtype::float64; }

// Arithmetic is never narrower than float32.
constexpr Dtype widened(Dtype dtype) { return dtype == Dtype::float64 ? Dtype::float64 : Dtype::float32; }

constexpr std::optional<Dtype> dtype_named(std::string_view name) {
  for (const DtypeInfo& candidate : kDtypes) {
    if (candidate.name == name) return candidate.dtype;
  }
  return std::nullopt;
}

}  // namespace jitops
