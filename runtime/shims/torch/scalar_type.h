// Dtypes: ScalarType, TypeMeta, and the C++ type of each.
#pragma once

#include "shims/torch/checks.h"
#include "shims/torch/complex.h"

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-macro-parentheses): the names are torch's

// Name, number, bytes, and the name that a TypeMeta prints.
#define JITOPS_FOR_EACH_DTYPE(_)                    \
  _(Byte, 0, 1, "unsigned char")                    \
  _(Char, 1, 1, "signed char")                      \
  _(Short, 2, 2, "short int")                       \
  _(Int, 3, 4, "int")                               \
  _(Long, 4, 8, "long int")                         \
  _(Half, 5, 2, "c10::Half")                        \
  _(Float, 6, 4, "float")                           \
  _(Double, 7, 8, "double")                         \
  _(ComplexHalf, 8, 4, "c10::complex<c10::Half>")   \
  _(ComplexFloat, 9, 8, "c10::complex<float>")      \
  _(ComplexDouble, 10, 16, "c10::complex<double>")  \
  _(Bool, 11, 1, "bool")                            \
  _(QInt8, 12, 1, "c10::qint8")                     \
  _(QUInt8, 13, 1, "c10::quint8")                   \
  _(QInt32, 14, 4, "c10::qint32")                   \
  _(BFloat16, 15, 2, "c10::BFloat16")               \
  _(QUInt4x2, 16, 1, "c10::quint4x2")               \
  _(QUInt2x4, 17, 1, "c10::quint2x4")               \
  _(Float8_e5m2, 23, 1, "c10::Float8_e5m2")         \
  _(Float8_e4m3fn, 24, 1, "c10::Float8_e4m3fn")     \
  _(Float8_e5m2fnuz, 25, 1, "c10::Float8_e5m2fnuz") \
  _(Float8_e4m3fnuz, 26, 1, "c10::Float8_e4m3fnuz") \
  _(UInt16, 27, 2, "short unsigned int")            \
  _(UInt32, 28, 4, "unsigned int")                  \
  _(UInt64, 29, 8, "long unsigned int")             \
  _(Float8_e8m0fnu, 44, 1, "c10::Float8_e8m0fnu")   \
  _(Float4_e2m1fn_x2, 45, 1, "c10::Float4_e2m1fn_x2")

#define AT_FORALL_COMPLEX_TYPES(_) _(c10::complex<float>, ComplexFloat) _(c10::complex<double>, ComplexDouble)

// The dtypes that have a C++ type here.
#define JITOPS_FOR_EACH_CPP_TYPE(_) \
  AT_FORALL_SCALAR_TYPES(_)         \
  AT_FORALL_COMPLEX_TYPES(_)        \
  _(c10::Half, Half)                \
  _(c10::BFloat16, BFloat16) _(bool, Bool) _(uint16_t, UInt16) _(uint32_t, UInt32) _(uint64_t, UInt64)

namespace c10 {

#define JITOPS_ENUMERATOR(Name, number, bytes, text) Name = number,
enum class ScalarType : int8_t { JITOPS_FOR_EACH_DTYPE(JITOPS_ENUMERATOR) Undefined = 63, NumOptions = 64 };
#undef JITOPS_ENUMERATOR

#define JITOPS_CONSTANT(Name, number, bytes, text) inline constexpr ScalarType k##Name = ScalarType::Name;
JITOPS_FOR_EACH_DTYPE(JITOPS_CONSTANT)
#undef JITOPS_CONSTANT

template <class T>
struct CppTypeToScalarType;

namespace impl {
template <ScalarType kType>
struct ScalarTypeToCPPType;
template <ScalarType kType>
using ScalarTypeToCPPTypeT = typename ScalarTypeToCPPType<kType>::type;
}  // namespace impl

#define JITOPS_MAP_TYPE(Type, Name)                                                           \
  template <>                                                                                 \
  struct CppTypeToScalarType<Type> : std::integral_constant<ScalarType, ScalarType::Name> {}; \
  template <>                                                                                 \
  struct impl::ScalarTypeToCPPType<ScalarType::Name> {                                        \
    using type = Type;                                                                        \
    static type t;                                                                            \
  };
JITOPS_FOR_EACH_CPP_TYPE(JITOPS_MAP_TYPE)
#undef JITOPS_MAP_TYPE

// Of `long` and `long long`, the one that is not int64_t.
template <>
struct CppTypeToScalarType<std::conditional_t<std::is_same_v<int64_t, long>, long long, long>>
    : CppTypeToScalarType<int64_t> {};
template <>
struct CppTypeToScalarType<std::conditional_t<std::is_same_v<int64_t, long>, unsigned long long, unsigned long>>
    : CppTypeToScalarType<uint64_t> {};
template <class T>
struct CppTypeToScalarType<std::complex<T>> : CppTypeToScalarType<complex<T>> {};
template <class T>
struct CppTypeToScalarType<const T> : CppTypeToScalarType<T> {};

constexpr const char* toString(ScalarType type) {
#define JITOPS_CASE(Name, number, bytes, text) \
  case ScalarType::Name: return #Name;
  switch (type) {
    JITOPS_FOR_EACH_DTYPE(JITOPS_CASE)
    case ScalarType::Undefined: return "Undefined";
    default: return "UNKNOWN_SCALAR";
  }
#undef JITOPS_CASE
}

constexpr size_t elementSize(ScalarType type) {
#define JITOPS_CASE(Name, number, bytes, text) \
  case ScalarType::Name: return bytes;
  switch (type) {
    JITOPS_FOR_EACH_DTYPE(JITOPS_CASE)  // NOLINT(bugprone-branch-clone)
    default: AT_ERROR("Unknown ScalarType");
  }
#undef JITOPS_CASE
}

inline std::ostream& operator<<(std::ostream& stream, ScalarType type) { return stream << toString(type); }

constexpr bool isIntegralType(ScalarType type, bool include_bool = false) {
  return type <= kLong || (type >= kUInt16 && type <= kUInt64) || (include_bool && type == kBool);
}
constexpr bool isFloat8Type(ScalarType type) {
  return (type >= kFloat8_e5m2 && type <= kFloat8_e4m3fnuz) || type == kFloat8_e8m0fnu;
}
constexpr bool isReducedFloatingType(ScalarType type) {
  return type == kHalf || type == kBFloat16 || isFloat8Type(type) || type == kFloat4_e2m1fn_x2;
}
constexpr bool isFloatingType(ScalarType type) {
  return type == kFloat || type == kDouble || isReducedFloatingType(type);
}
constexpr bool isComplexType(ScalarType type) { return type >= kComplexHalf && type <= kComplexDouble; }
constexpr bool isQIntType(ScalarType type) { return type >= kQInt8 && type <= kQUInt2x4 && type != kBFloat16; }
constexpr bool isSignedType(ScalarType type) {
  return type != kByte && type != kBool && type != kFloat8_e8m0fnu && (type < kUInt16 || type > kUInt64);
}
constexpr bool canCast(ScalarType from, ScalarType to) {
  return (!isComplexType(from) || isComplexType(to)) && (!isFloatingType(from) || !isIntegralType(to)) &&
         (from == kBool || to != kBool);
}
constexpr ScalarType toRealValueType(ScalarType type) {
  return type == kComplexHalf ? kHalf : type == kComplexFloat ? kFloat : type == kComplexDouble ? kDouble : type;
}
constexpr ScalarType toComplexType(ScalarType type) {
  TORCH_CHECK(isFloatingType(type) || isComplexType(type), "Unknown Complex ScalarType for ", type);
  const ScalarType real = toRealValueType(type);
  return real == kHalf ? kComplexHalf : real == kDouble ? kComplexDouble : kComplexFloat;
}
constexpr ScalarType toOpMathType(ScalarType type) {
  return isReducedFloatingType(type) ? kFloat : type == kComplexHalf ? kComplexFloat : type;
}
constexpr ScalarType toAccumulateType(ScalarType type, bool is_cuda) {
  if (isIntegralType(type)) return kLong;
  if (!is_cuda && (type == kFloat || type == kComplexFloat)) return type == kFloat ? kDouble : kComplexDouble;
  return toOpMathType(type);
}

}  // namespace c10

namespace caffe2 {

// What Tensor::dtype() returns. Before 1.0 that was a ScalarType, so it also serves as one.
class TypeMeta {
 public:
  constexpr TypeMeta() = default;
  static constexpr TypeMeta fromScalarType(ScalarType type) { return TypeMeta(type); }
  template <class T>
  static constexpr TypeMeta Make() {
    return TypeMeta(CppTypeToScalarType<T>::value);
  }

  constexpr TypeMeta& operator=(ScalarType type) {
    type_ = type;
    return *this;
  }

  constexpr operator ScalarType() const { return type_; }
  constexpr ScalarType toScalarType() const { return type_; }
  constexpr bool isScalarType(ScalarType type) const { return type_ == type; }
  constexpr size_t itemsize() const { return elementSize(type_); }
  template <class T>
  constexpr bool Match() const {
    return type_ == CppTypeToScalarType<T>::value;
  }

  constexpr std::string_view name() const {
#define JITOPS_CASE(Name, number, bytes, text) \
  case ScalarType::Name: return text;
    switch (type_) {
      JITOPS_FOR_EACH_DTYPE(JITOPS_CASE)
      default: return "nullptr (uninitialized)";
    }
#undef JITOPS_CASE
  }

 private:
  constexpr explicit TypeMeta(ScalarType type) : type_(type) {}

  ScalarType type_ = ScalarType::Undefined;
};

JITOPS_LAZY std::ostream& operator<<(std::ostream& stream, TypeMeta type) { return stream << type.name(); }

}  // namespace caffe2

namespace c10 {
constexpr ScalarType typeMetaToScalarType(caffe2::TypeMeta type) { return type; }
constexpr caffe2::TypeMeta scalarTypeToTypeMeta(ScalarType type) { return caffe2::TypeMeta::fromScalarType(type); }
}  // namespace c10

// These are in `torch` alone, since code that uses `at` may have its own.
namespace torch {
using Dtype = ScalarType;
inline constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
inline constexpr Dtype kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
inline constexpr Dtype kU8 = kByte, kU16 = kUInt16, kU32 = kUInt32, kU64 = kUInt64;
inline constexpr Dtype kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
inline constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;
}  // namespace torch
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-macro-parentheses)
