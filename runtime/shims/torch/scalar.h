// A number of any type.
#pragma once

#include "shims/torch/scalar_type.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-macro-parentheses): the names are torch's
namespace c10 {

class Scalar {
 public:
  Scalar() : Scalar(0) {}
  template <class T,
            std::enable_if_t<
                std::is_arithmetic_v<T> || std::conjunction_v<std::is_enum<T>, std::is_convertible<T, int>>, int> = 0>
  Scalar(T number) {
    if constexpr (std::is_floating_point_v<T>) {
      value_ = jitops::ext::real_value(number);
    } else {
      const bool above_int64 = std::is_unsigned_v<T> && static_cast<int64_t>(number) < 0;
      value_ =
          jitops::ext::integer_value(std::is_same_v<T, bool> ? JITOPS_EXT_BOOL : JITOPS_EXT_INT, number, above_int64);
    }
  }
  Scalar(Half number) : Scalar(static_cast<float>(number)) {}
  Scalar(BFloat16 number) : Scalar(static_cast<float>(number)) {}
  template <class T>
  Scalar(const complex<T>& number) : Scalar(std::complex<double>(number.real(), number.imag())) {}
  template <class T>
  Scalar(const std::complex<T>& number) {
    jitops::ext::Items unused;
    value_ = jitops::ext::to_value(number, unused);
  }
  // Before 1.0, a tensor of one element was also a Scalar.
  template <class T, std::enable_if_t<std::is_same_v<T, at::Tensor>, int> = 0>
  explicit Scalar(const T& tensor) : Scalar(tensor.item()) {}

  static Scalar from_value(const jitops::ext::Value& value) {
    Scalar scalar;
    scalar.value_ = value;
    return scalar;
  }
  const jitops::ext::Value& value() const { return value_; }

  bool isFloatingPoint() const { return value_.kind == JITOPS_EXT_FLOAT; }
  bool isComplex() const { return value_.kind == JITOPS_EXT_COMPLEX; }
  bool isBoolean() const { return value_.kind == JITOPS_EXT_BOOL; }
  bool isIntegral(bool include_bool = false) const {
    return value_.kind == JITOPS_EXT_INT || (include_bool && isBoolean());
  }
  bool isSymbolic() const { return false; }
  ScalarType type() const {
    if (isIntegral()) return value_.count != 0 && value_.as.integer < 0 ? kUInt64 : kLong;
    return isBoolean() ? kBool : isComplex() ? kComplexDouble : kDouble;
  }

  template <class T>
  [[gnu::noinline]] T to() const {
    if (type() == kUInt64) return narrow<T>(static_cast<uint64_t>(value_.as.integer));
    if (isIntegral(true)) return narrow<T>(value_.as.integer);
    if constexpr (is_complex<T>::value) {
      return T(value_.as.real, imaginary());
    } else {
      if (imaginary() == 0) return narrow<T>(value_.as.real);
      if constexpr (std::is_same_v<T, bool>) return true;
      overflow(CppTypeToScalarType<T>::value);
    }
  }

#define JITOPS_CONVERSION(Type, Name) \
  template <class T = Type>           \
  T to##Name() const {                \
    return to<T>();                   \
  }
  JITOPS_FOR_EACH_CPP_TYPE(JITOPS_CONVERSION)
  JITOPS_CONVERSION(int64_t, SymInt)
#undef JITOPS_CONVERSION

  template <class T>
  bool equal(T number) const {
    return imaginary() == 0 && (isIntegral(true) ? value_.as.integer == number : value_.as.real == number);
  }

  JITOPS_LAZY Scalar operator-() const {
    TORCH_CHECK(!isBoolean(), "torch boolean negative, the `-` operator, is not supported.");
    if (isComplex()) return std::complex<double>(-value_.as.real, -imaginary());
    return isIntegral() ? Scalar(-to<int64_t>()) : Scalar(-value_.as.real);
  }

 private:
  double imaginary() const { return isComplex() ? __builtin_bit_cast(double, value_.count) : 0; }

  JITOPS_LAZY [[noreturn]] static void overflow(ScalarType type) {
    AT_ERROR("value cannot be converted to type ", scalarTypeToTypeMeta(type), " without overflow");
  }

  template <class T, class From>
  static T narrow(From number) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, bool> || is_complex<T>::value) {
      return T(number);
    } else {
      const auto wide = static_cast<long double>(number);
      const auto most = static_cast<long double>(Limits::max());
      // A negative integer wraps around in an unsigned type.
      const bool wraps = std::is_unsigned_v<T> && std::is_integral_v<From>;
      const bool fits = wide <= most && wide >= (wraps ? -most : static_cast<long double>(Limits::lowest()));
      if (!fits && (std::is_integral_v<T> || std::isfinite(wide))) overflow(CppTypeToScalarType<T>::value);
      return static_cast<T>(number);
    }
  }

  jitops::ext::Value value_;
};

JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, const Scalar& scalar) {
  if (scalar.isBoolean()) return stream << (scalar.toBool() ? "true" : "false");
  if (scalar.isComplex()) return stream << scalar.toComplexDouble();
  if (scalar.isFloatingPoint()) return stream << scalar.toDouble();
  return scalar.type() == kUInt64 ? stream << scalar.toUInt64() : stream << scalar.toLong();
}

}  // namespace c10
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-macro-parentheses)
