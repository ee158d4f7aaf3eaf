// What nvcc and the C headers give every CUDA file, and NVRTC does not. Every user's kernel gets this.
#pragma once

#include "common/floats.cuh"
#ifdef JITOPS_EMULATOR
#include "emulator/bits.cuh"
#include "emulator/intrinsics.cuh"
#include "emulator/maths.cuh"
#include "emulator/special_functions.cuh"
#endif
#include "shims/basics.h"
#include "shims/limits.h"
#include "shims/macros.h"
#include "shims/maths_names.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-to-enum, *-macro-parentheses): the names are C's
using intptr_t = int64_t;
using uintptr_t = uint64_t;
using intmax_t = int64_t;
using uintmax_t = uint64_t;
using ptrdiff_t = int64_t;
using ssize_t = int64_t;
using uint = unsigned;
using ushort = unsigned short;

#ifndef NULL
#define NULL 0
#endif
#ifdef __CUDA_ARCH__
#define offsetof(Type, member) __INTADDR__(&static_cast<Type*>(nullptr)->member)
#else
#define offsetof(Type, member) __builtin_offsetof(Type, member)
#endif

// Older NVRTC has no __builtin_bit_cast, and takes these quotients as constants.
#if !defined(__CUDA_ARCH__) || __CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 9
#define INFINITY __builtin_bit_cast(float, 0x7f800000U)
#define NAN __builtin_bit_cast(float, 0x7fc00000U)
#else
#define INFINITY (1.0F / 0.0F)
#define NAN (-(0.0F / 0.0F))
#endif
#define HUGE_VALF INFINITY
#define HUGE_VAL static_cast<double>(INFINITY)

namespace jitops::kernels {

// A number, or a class that stands for one, such as a half.
template <class T>
concept Numeric = requires(T value) { static_cast<float>(+value * 1.0F); };

// Where the maths library has no exact overload, integers become double, and narrow floats float.
template <class T>
using Promoted = Choose<Integer<T>, double, decltype(+T() * 1.0F)>;

// Beside a half, an integer becomes a float.
template <class A, class B>
using PromotedPair =
    Choose<__is_class(A) || __is_class(B), decltype(+A() * 1.0F * +B()), decltype(Promoted<A>() + Promoted<B>())>;

}  // namespace jitops::kernels

// An empty pack at the end of a template's parameters makes it lose to a user's template that is otherwise its equal.
#define JITOPS_YIELDING(...)            \
  template <__VA_ARGS__, class... None> \
    requires(sizeof...(None) == 0)

#define JITOPS_PROMOTE_ONE(name)              \
  JITOPS_YIELDING(jitops::kernels::Numeric A) \
  auto name(A a, None...) { return name(static_cast<jitops::kernels::Promoted<A>>(a)); }
#define JITOPS_PROMOTE_TWO(name)                                          \
  JITOPS_YIELDING(jitops::kernels::Numeric A, jitops::kernels::Numeric B) \
  auto name(A a, B b, None...) {                                          \
    using Both = jitops::kernels::PromotedPair<A, B>;                     \
    return name(static_cast<Both>(a), static_cast<Both>(b));              \
  }

JITOPS_MATHS_OF_ONE(JITOPS_PROMOTE_ONE)
JITOPS_MATHS_OF_TWO(JITOPS_PROMOTE_TWO)
JITOPS_PROMOTE_ONE(rsqrt)
JITOPS_PROMOTE_ONE(isnan)
JITOPS_PROMOTE_ONE(isinf)
JITOPS_PROMOTE_ONE(isfinite)

// CUDA has no overloads for most mixed pairs, such as an int64_t and an int.
JITOPS_YIELDING(jitops::kernels::Numeric A, jitops::kernels::Numeric B)
auto min(A a, B b, None...) { return min(static_cast<decltype(+a + +b)>(a), static_cast<decltype(+a + +b)>(b)); }

JITOPS_YIELDING(jitops::kernels::Numeric A, jitops::kernels::Numeric B)
auto max(A a, B b, None...) { return max(static_cast<decltype(+a + +b)>(a), static_cast<decltype(+a + +b)>(b)); }
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-to-enum, *-macro-parentheses)
