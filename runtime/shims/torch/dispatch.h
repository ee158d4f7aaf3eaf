// AT_DISPATCH_*: each calls a lambda with `scalar_t` naming the C++ type of a dtype.
#pragma once

#include "shims/torch/legacy_type.h"

// Extensions' own dispatch macros call this too.
namespace detail {
constexpr at::ScalarType scalar_type(at::ScalarType type) { return type; }
inline at::ScalarType scalar_type(const at::Type& type) { return type.scalarType(); }
}  // namespace detail

namespace jitops::ext {
JITOPS_LAZY [[noreturn, gnu::noinline, gnu::cold]] void fail_dispatch(Piece name, c10::ScalarType type) {
  throw_error<c10::NotImplementedError>({'"', name, "\" not implemented for '", type, "'"});
}
}  // namespace jitops::ext

// NOLINTBEGIN(*-macro-parentheses)
#define AT_DISPATCH_SWITCH(TYPE, NAME, ...)                   \
  [&] {                                                       \
    const ::at::ScalarType _st = ::detail::scalar_type(TYPE); \
    switch (_st) {                                            \
      __VA_ARGS__                                             \
      default: ::jitops::ext::fail_dispatch(NAME, _st);       \
    }                                                         \
  }()

#define AT_PRIVATE_CASE_TYPE_USING_HINT(DTYPE, HINT, ...)                   \
  case DTYPE: {                                                             \
    using HINT [[maybe_unused]] = ::c10::impl::ScalarTypeToCPPTypeT<DTYPE>; \
    return __VA_ARGS__();                                                   \
  }
#define AT_DISPATCH_CASE(DTYPE, ...) AT_PRIVATE_CASE_TYPE_USING_HINT(DTYPE, scalar_t, __VA_ARGS__)

// Its arguments are (dtype, type, lambda), and from 1.8 on (name, dtype, type, lambda). This is the later form.
#define AT_PRIVATE_CASE_TYPE(NAME, DTYPE, TYPE, ...) \
  case DTYPE: {                                      \
    using scalar_t [[maybe_unused]] = TYPE;          \
    return __VA_ARGS__();                            \
  }

#define AT_DISPATCH_INDEX_TYPES(TYPE, NAME, ...)                                       \
  AT_DISPATCH_SWITCH(TYPE, NAME,                                                       \
                     AT_PRIVATE_CASE_TYPE_USING_HINT(::at::kInt, index_t, __VA_ARGS__) \
                         AT_PRIVATE_CASE_TYPE_USING_HINT(::at::kLong, index_t, __VA_ARGS__))
// NOLINTEND(*-macro-parentheses)

#include "shims/torch/generated/dispatch.h"
