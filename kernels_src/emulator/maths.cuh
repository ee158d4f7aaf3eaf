// The part of CUDA's maths library that the C library has. Including <math.h> would bring a std that is not the shims'.
#pragma once

#include "shims/maths_names.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are C's and CUDA's
// The macro's last argument is a function's result, and `Real` there and in its parameters is its precision.
#define JITOPS_FROM_C(name, parameters, arguments, Result)                                     \
  namespace jitops::kernels::emulator::in_double {                                             \
  extern "C" Result name parameters noexcept;                                                  \
  }                                                                                            \
  namespace jitops::kernels::emulator::in_float {                                              \
  extern "C" Result name##f parameters noexcept;                                               \
  inline Result name parameters { return name##f arguments; }                                  \
  }                                                                                            \
  using jitops::kernels::emulator::in_double::name, jitops::kernels::emulator::in_float::name, \
      jitops::kernels::emulator::in_float::name##f;
#define JITOPS_ONE_FROM_C(name) JITOPS_FROM_C(name, (Real a), (a), Real)
#define JITOPS_TWO_FROM_C(name) JITOPS_FROM_C(name, (Real a, Real b), (a, b), Real)

namespace jitops::kernels::emulator::in_double {
using Real = double;
}
namespace jitops::kernels::emulator::in_float {
using Real = float;
}

JITOPS_MATHS_OF_ONE(JITOPS_ONE_FROM_C)
JITOPS_MATHS_OF_TWO(JITOPS_TWO_FROM_C)
JITOPS_ONE_FROM_C(exp10)
JITOPS_ONE_FROM_C(j0)
JITOPS_ONE_FROM_C(j1)
JITOPS_ONE_FROM_C(y0)
JITOPS_ONE_FROM_C(y1)
JITOPS_FROM_C(jn, (int order, Real a), (order, a), Real)
JITOPS_FROM_C(yn, (int order, Real a), (order, a), Real)
JITOPS_FROM_C(fma, (Real a, Real b, Real c), (a, b, c), Real)
JITOPS_FROM_C(frexp, (Real a, int* power), (a, power), Real)
JITOPS_FROM_C(ldexp, (Real a, int power), (a, power), Real)
JITOPS_FROM_C(scalbn, (Real a, int power), (a, power), Real)
JITOPS_FROM_C(scalbln, (Real a, long power), (a, power), Real)
JITOPS_FROM_C(modf, (Real a, Real* whole), (a, whole), Real)
JITOPS_FROM_C(remquo, (Real a, Real b, int* quotient), (a, b, quotient), Real)
JITOPS_FROM_C(sincos, (Real a, Real* sine, Real* cosine), (a, sine, cosine), void)
JITOPS_FROM_C(ilogb, (Real a), (a), int)
JITOPS_FROM_C(lrint, (Real a), (a), long)
JITOPS_FROM_C(lround, (Real a), (a), long)
JITOPS_FROM_C(llrint, (Real a), (a), long long)
JITOPS_FROM_C(llround, (Real a), (a), long long)
extern "C" double nan(const char* payload) noexcept;
extern "C" float nanf(const char* payload) noexcept;

#define JITOPS_DECLARE_REAL(Real)                                         \
  inline Real abs(Real a) { return fabs(a); }                             \
  inline Real min(Real a, Real b) { return fmin(a, b); }                  \
  inline Real max(Real a, Real b) { return fmax(a, b); }                  \
  inline Real pow(Real a, int b) { return pow(a, static_cast<Real>(b)); } \
  inline bool isnan(Real a) { return __builtin_isnan(a); }                \
  inline bool isinf(Real a) { return __builtin_isinf(a); }                \
  inline bool isfinite(Real a) { return __builtin_isfinite(a); }          \
  inline bool signbit(Real a) { return __builtin_signbit(a); }
#define JITOPS_DECLARE_INTEGER(Whole)                          \
  inline Whole min(Whole a, Whole b) { return b < a ? b : a; } \
  inline Whole max(Whole a, Whole b) { return a < b ? b : a; }

JITOPS_DECLARE_REAL(float)
JITOPS_DECLARE_REAL(double)
JITOPS_DECLARE_INTEGER(int)
JITOPS_DECLARE_INTEGER(unsigned)
JITOPS_DECLARE_INTEGER(long)
JITOPS_DECLARE_INTEGER(unsigned long)
JITOPS_DECLARE_INTEGER(long long)
JITOPS_DECLARE_INTEGER(unsigned long long)

inline int abs(int a) { return a < 0 ? -a : a; }
inline long abs(long a) { return a < 0 ? -a : a; }
inline long long abs(long long a) { return a < 0 ? -a : a; }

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
