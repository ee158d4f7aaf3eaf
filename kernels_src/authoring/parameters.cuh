// What a foreign kernel's parameters are, as numbers that the compiler works out and the runtime checks arguments by.
#pragma once

#include "common/floats.cuh"

namespace jitops::kernels {

struct ParameterCode {
  enum Kind : uint8 { unsupported, scalar, pointer, accessor32, accessor64, tensor_info32, tensor_info64 };
  enum Number : uint8 { opaque, signed_integer, unsigned_integer, floating, bfloat, boolean };

  Kind kind;
  Number number;
  uint8 bytes;            // of a number
  uint8 detail;           // a pointer's alignment, an accessor's rank, or the Number of a TensorInfo's indices
  bool is_const = false;  // the kernel cannot write through it

  [[nodiscard]] constexpr uint32 encode() const {
    return kind | (is_const ? 128 : 0) | (number << 8) | (bytes << 16) | (uint32{detail} << 24);
  }

  static constexpr ParameterCode decode(uint32 code) {
    return {static_cast<Kind>(code & 127), static_cast<Number>((code >> 8) & 255), static_cast<uint8>(code >> 16),
            static_cast<uint8>(code >> 24), (code & 128) != 0};
  }
};

template <class T>
concept Floating = !__is_class(T) && !Integer<T> && requires(T value) { value * value; };

template <class T>
constexpr ParameterCode number_code() {
  using enum ParameterCode::Number;
  if constexpr (__is_enum(T)) {
    return number_code<__underlying_type(T)>();
  } else if constexpr (Integer<T>) {
    if (static_cast<T>(2) == static_cast<T>(1)) return {ParameterCode::scalar, boolean, 1};
    return {ParameterCode::scalar, static_cast<T>(-1) < 0 ? signed_integer : unsigned_integer, sizeof(T)};
  } else if constexpr (Floating<T>) {
    return {ParameterCode::scalar, floating, sizeof(T)};
  } else {
    return {};
  }
}

template <class T>
inline constexpr ParameterCode kCodeOf = number_code<T>();

template <class T>
inline constexpr ParameterCode kCodeOf<const T> = kCodeOf<T>;

// A pointer to vectors, such as float4, takes a tensor of their members; one to anything else takes any tensor.
template <class T>
constexpr ParameterCode pointer_code() {
  ParameterCode code{.detail = 1};
  if constexpr (requires { sizeof(T); }) {
    code = kCodeOf<T>;
    if constexpr (requires(T vector) {
                    vector.y;
                    vector.x;
                  }) {
      constexpr ParameterCode kMember = kCodeOf<decltype(T::x)>;
      if (kMember.kind == ParameterCode::scalar && sizeof(T) <= 4 * kMember.bytes) code = kMember;
    }
    code.detail = smaller<int>(alignof(T), 128);
  }
  if (code.kind != ParameterCode::scalar) code.number = ParameterCode::opaque;
  code.kind = ParameterCode::pointer;
  return code;
}

template <class T>
struct Unqualified {
  using Type = T;
};
template <class T>
struct Unqualified<const T> : Unqualified<T> {};
template <class T>
struct Unqualified<volatile T> : Unqualified<T> {};
template <class T>
struct Unqualified<const volatile T> : Unqualified<T> {};

template <class T>
inline constexpr ParameterCode kCodeOf<T*> = pointer_code<typename Unqualified<T>::Type>();

template <class T>
inline constexpr ParameterCode kCodeOf<T**> = {};

template <uint32... kCodes>
struct Codes {
  static constexpr uint32 kCounted[]{sizeof...(kCodes), kCodes...};
};

template <class T>
inline constexpr bool kPointsToConst = false;
template <class T>
inline constexpr bool kPointsToConst<const T*> = true;

template <class T>
constexpr uint32 code_of() {
  ParameterCode code = kCodeOf<T>;
  if constexpr (requires(T accessor) { accessor.data(); }) {
    code.is_const = kPointsToConst<decltype(static_cast<T*>(nullptr)->data())>;
  } else {
    code.is_const = kPointsToConst<T>;
  }
  return code.encode();
}

template <uint32... kExtra, class... Parameters>
Codes<code_of<Parameters>()..., kExtra...> codes_of(void (*)(Parameters...));

template <class Function, uint32... kExtra>
using CodesOf = decltype(codes_of<kExtra...>(Function{}));

// This and the next are never called. They give types to decltype.
template <int kIndex, class First, class... Rest>
auto parameter_of(void (* /*kernel*/)(First, Rest...)) {
  if constexpr (kIndex == 0) {
    return *static_cast<First*>(nullptr);
  } else {
    return parameter_of<kIndex - 1>(static_cast<void (*)(Rest...)>(nullptr));
  }
}

template <class T>
auto element_of(T* field) {
  return *field;
}
template <class T, decltype(sizeof 0) kCount>
auto element_of(T (*field)[kCount]) {
  return element_of(&**field);
}

// NOLINTBEGIN(*-macro-parentheses): the arguments are a type and a member
#define JITOPS_FIELD_TYPE(Struct, field) decltype(jitops::kernels::element_of(&static_cast<Struct*>(nullptr)->field))
#define JITOPS_FIELD_CODES(Struct, field)                                                        \
  jitops::kernels::code_of<JITOPS_FIELD_TYPE(Struct, field)>(), JITOPS_OFFSET_OF(Struct, field), \
      sizeof(static_cast<Struct*>(nullptr)->field) / sizeof(JITOPS_FIELD_TYPE(Struct, field))
#ifdef __CUDA_ARCH__
#define JITOPS_OFFSET_OF(Struct, field) __INTADDR__(&static_cast<Struct*>(nullptr)->field)
#else
#define JITOPS_OFFSET_OF __builtin_offsetof
#endif
// NOLINTEND(*-macro-parentheses)

// An extension's host code lays out the arguments, so both compilers must give them the same sizes.
template <uint32... kBytes, class... Parameters>
constexpr bool has_sizes(void (* /*kernel*/)(Parameters...)) {
  return ((kBytes == sizeof(Parameters)) && ...);
}

#ifdef __CUDA_ARCH__
template <class List>
__global__ void spell() {}
#endif

}  // namespace jitops::kernels
