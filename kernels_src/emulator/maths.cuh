// The part of CUDA's maths library that the C library has. Including <math.h> would bring a std that is not the shims'.
#pragma once

#include "shims/maths_names.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are C's and CUDA's
// The last argument of these macros is a function's result, and `Real` there and in its parameters is its precision.
#define JITOPS_IN_BOTH_PRECISIONS(DECLARE, specifier, name, parameters, arguments, Result)     \
  namespace jitops::kernels::emulator::in_double {                                             \
  DECLARE(name, parameters, arguments, Result)                                                 \
  }                                                                                            \
  namespace jitops::kernels::emulator::in_float {                                              \
  DECLARE(name##f, parameters, arguments, Result)                                              \
  specifier Result name parameters { return name##f arguments; }                               \
  }                                                                                            \
  using jitops::kernels::emulator::in_double::name, jitops::kernels::emulator::in_float::name, \
      jitops::kernels::emulator::in_float::name##f;
#define JITOPS_EXTERNAL(name, parameters, arguments, Result) extern "C" Result name parameters noexcept;
#define JITOPS_FROM_C(...) JITOPS_IN_BOTH_PRECISIONS(JITOPS_EXTERNAL, inline, __VA_ARGS__)

// CUDA lets a constexpr function call the maths library, as one of glm's does, and g++ allows that only of built-ins.
#pragma clang diagnostic ignored "-Winvalid-constexpr"
#define JITOPS_CONSTANT(name, parameters, arguments, Result) \
  constexpr Result name parameters noexcept { return __builtin_##name arguments; }
#define JITOPS_BUILT_IN(...) JITOPS_IN_BOTH_PRECISIONS(JITOPS_CONSTANT, constexpr, __VA_ARGS__)
#define JITOPS_ONE_BUILT_IN(name) JITOPS_BUILT_IN(name, (Real a), (a), Real)
#define JITOPS_TWO_BUILT_IN(name) JITOPS_BUILT_IN(name, (Real a, Real b), (a, b), Real)
#define JITOPS_ONE_FROM_C(name) JITOPS_FROM_C(name, (Real a), (a), Real)

namespace jitops::kernels::emulator::in_double {
using Real = double;
}
namespace jitops::kernels::emulator::in_float {
using Real = float;
}

JITOPS_MATHS_OF_ONE(JITOPS_ONE_BUILT_IN)
JITOPS_MATHS_OF_TWO(JITOPS_TWO_BUILT_IN)
JITOPS_ONE_FROM_C(exp10)
JITOPS_ONE_FROM_C(j0)
JITOPS_ONE_FROM_C(j1)
JITOPS_ONE_FROM_C(y0)
JITOPS_ONE_FROM_C(y1)
JITOPS_FROM_C(jn, (int order, Real a), (order, a), Real)
JITOPS_FROM_C(yn, (int order, Real a), (order, a), Real)
JITOPS_BUILT_IN(fma, (Real a, Real b, Real c), (a, b, c), Real)
JITOPS_BUILT_IN(frexp, (Real a, int* power), (a, power), Real)
JITOPS_BUILT_IN(ldexp, (Real a, int power), (a, power), Real)
JITOPS_BUILT_IN(scalbn, (Real a, int power), (a, power), Real)
JITOPS_BUILT_IN(scalbln, (Real a, long power), (a, power), Real)
JITOPS_BUILT_IN(modf, (Real a, Real* whole), (a, whole), Real)
JITOPS_BUILT_IN(remquo, (Real a, Real b, int* quotient), (a, b, quotient), Real)
JITOPS_FROM_C(sincos, (Real a, Real* sine, Real* cosine), (a, sine, cosine), void)
JITOPS_BUILT_IN(ilogb, (Real a), (a), int)
JITOPS_BUILT_IN(lrint, (Real a), (a), long)
JITOPS_BUILT_IN(lround, (Real a), (a), long)
JITOPS_BUILT_IN(llrint, (Real a), (a), long long)
JITOPS_BUILT_IN(llround, (Real a), (a), long long)
extern "C" double nan(const char* payload) noexcept;
extern "C" float nanf(const char* payload) noexcept;

#define JITOPS_DECLARE_REAL(Real)                                            \
  constexpr Real abs(Real a) { return fabs(a); }                             \
  constexpr Real min(Real a, Real b) { return fmin(a, b); }                  \
  constexpr Real max(Real a, Real b) { return fmax(a, b); }                  \
  constexpr Real pow(Real a, int b) { return pow(a, static_cast<Real>(b)); } \
  constexpr bool isnan(Real a) { return __builtin_isnan(a); }                \
  constexpr bool isinf(Real a) { return __builtin_isinf(a); }                \
  constexpr bool isfinite(Real a) { return __builtin_isfinite(a); }          \
  constexpr bool signbit(Real a) { return __builtin_signbit(a); }
#define JITOPS_DECLARE_INTEGER(Whole)                             \
  constexpr Whole min(Whole a, Whole b) { return b < a ? b : a; } \
  constexpr Whole max(Whole a, Whole b) { return a < b ? b : a; }

JITOPS_DECLARE_REAL(float)
JITOPS_DECLARE_REAL(double)
JITOPS_DECLARE_INTEGER(int)
JITOPS_DECLARE_INTEGER(unsigned)
JITOPS_DECLARE_INTEGER(long)
JITOPS_DECLARE_INTEGER(unsigned long)
JITOPS_DECLARE_INTEGER(long long)
JITOPS_DECLARE_INTEGER(unsigned long long)

constexpr int abs(int a) { return a < 0 ? -a : a; }
constexpr long abs(long a) { return a < 0 ? -a : a; }
constexpr long long abs(long long a) { return a < 0 ? -a : a; }

// clang-format off
template <int = 0> long labs(long a) { return abs(a); }
template <int = 0> long long llabs(long long a) { return abs(a); }
template <int = 0> unsigned umin(unsigned a, unsigned b) { return min(a, b); }
template <int = 0> unsigned umax(unsigned a, unsigned b) { return max(a, b); }
template <int = 0> long long llmin(long long a, long long b) { return min(a, b); }
template <int = 0> long long llmax(long long a, long long b) { return max(a, b); }
template <int = 0> unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
template <int = 0> unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }

#define JITOPS_CLASSIFIERS(f, Real)                                           \
  template <int = 0> int __isnan##f(Real a) { return isnan(a) ? 1 : 0; }      \
  template <int = 0> int __isinf##f(Real a) { return isinf(a) ? 1 : 0; }      \
  template <int = 0> int __finite##f(Real a) { return isfinite(a) ? 1 : 0; }  \
  template <int = 0> int __signbit##f(Real a) { return signbit(a) ? 1 : 0; }
JITOPS_CLASSIFIERS(f, float)
JITOPS_CLASSIFIERS(, double)

// The fast approximations are exact here.
inline float __expf(float a) { return expf(a); }
inline float __exp10f(float a) { return exp10f(a); }
inline float __logf(float a) { return logf(a); }
inline float __log2f(float a) { return log2f(a); }
inline float __log10f(float a) { return log10f(a); }
inline float __sinf(float a) { return sinf(a); }
inline float __cosf(float a) { return cosf(a); }
inline float __tanf(float a) { return tanf(a); }
inline float __powf(float a, float b) { return powf(a, b); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __saturatef(float a) { return min(max(a, 0.0F), 1.0F); }
template <int = 0> float __tanhf(float a) { return tanhf(a); }
template <int = 0> void __sincosf(float a, float* sine, float* cosine) { sincosf(a, sine, cosine); }
template <int = 0> float fdividef(float a, float b) { return a / b; }
template <int = 0> double fdivide(double a, double b) { return a / b; }
// clang-format on
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
