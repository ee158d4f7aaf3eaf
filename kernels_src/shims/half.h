// c10::Half and c10::BFloat16.
#pragma once

#include "shims/float16.h"

// NOLINTBEGIN(*-identifier-naming, *-std-namespace-modification, *-macro-parentheses): the names are torch's
// The templates convert from and to CUDA's type of the same format, which this file must not name.
#define JITOPS_TORCH_FLOAT16(Name)                                                                      \
  struct Name : jitops::shared::float16_operators::Float16 {                                            \
    using Format = jitops::shared::Name##Format;                                                        \
    struct from_bits_t {};                                                                              \
    uint16_t x;                                                                                         \
                                                                                                        \
    static constexpr from_bits_t from_bits() { return {}; }                                             \
    Name() = default;                                                                                   \
    constexpr Name(uint16_t bits, from_bits_t) : x(bits) {}                                             \
    Name(float value) : x(Format::narrow(value)) {}                                                     \
    template <class T, jitops::shared::EnableIf<jitops::shared::kIsSame<typename T::Torchs, Name>> = 0> \
    Name(const T& value) : x(value.x) {}                                                                \
    template <class T, jitops::shared::EnableIf<jitops::shared::kIsSame<typename T::Torchs, Name>> = 0> \
    explicit operator T() const {                                                                       \
      return T(*this);                                                                                  \
    }                                                                                                   \
    operator float() const { return Format::widen(x); }                                                 \
  };

namespace c10 {
JITOPS_TORCH_FLOAT16(Half)
JITOPS_TORCH_FLOAT16(BFloat16)
}  // namespace c10
#undef JITOPS_TORCH_FLOAT16

namespace at {
using c10::BFloat16;
using c10::Half;
}  // namespace at

namespace jitops::shared {

template <>
inline constexpr bool kIsFloat16<c10::Half> = true;
template <>
inline constexpr bool kIsFloat16<c10::BFloat16> = true;

template <class T>
struct Float16Limits {
 private:
  static constexpr int kFraction = T::Format::kFractionBits;
  static constexpr bool kIsHalf = kFraction == 10;
  static constexpr int kBias = kIsHalf ? 15 : 127;
  static constexpr int kInfinity = (2 * kBias + 1) << kFraction;
  static constexpr T with_bits(int bits) { return T(static_cast<uint16_t>(bits), T::from_bits()); }

 public:
  static constexpr bool is_specialized = true, is_signed = true, is_integer = false, is_exact = false;
  static constexpr bool has_infinity = true, has_quiet_NaN = true, has_signaling_NaN = true;
  static constexpr bool is_iec559 = kIsHalf, is_bounded = true, is_modulo = false;
  static constexpr int radix = 2, digits = kFraction + 1, digits10 = kIsHalf ? 3 : 2, max_digits10 = kIsHalf ? 5 : 4;
  static constexpr int min_exponent = 2 - kBias, min_exponent10 = kIsHalf ? -4 : -37;
  static constexpr int max_exponent = kBias + 1, max_exponent10 = kIsHalf ? 4 : 38;

  static constexpr T min() { return with_bits(1 << kFraction); }
  static constexpr T max() { return with_bits(kInfinity - 1); }
  static constexpr T lowest() { return with_bits(0x8000 | (kInfinity - 1)); }
  static constexpr T epsilon() { return with_bits((kBias - kFraction) << kFraction); }
  static constexpr T round_error() { return with_bits((kBias - 1) << kFraction); }
  static constexpr T infinity() { return with_bits(kInfinity); }
  static constexpr T lower_bound() { return with_bits(0x8000 | kInfinity); }
  static constexpr T upper_bound() { return infinity(); }
  static constexpr T quiet_NaN() { return with_bits(kInfinity | (1 << (kFraction - 1))); }
  static constexpr T signaling_NaN() { return with_bits(kInfinity | (1 << (kFraction - 2))); }
  static constexpr T denorm_min() { return with_bits(1); }
};

}  // namespace jitops::shared

namespace std {
template <>
struct numeric_limits<c10::Half> : jitops::shared::Float16Limits<c10::Half> {};
template <>
struct numeric_limits<c10::BFloat16> : jitops::shared::Float16Limits<c10::BFloat16> {};
}  // namespace std
// NOLINTEND(*-identifier-naming, *-std-namespace-modification, *-macro-parentheses)
