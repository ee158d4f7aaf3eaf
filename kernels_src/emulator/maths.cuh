// CUDA's maths library, on the C library's. Including <math.h> would bring a std that is not the stand-in's.
#pragma once

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are C's and CUDA's
#define JITOPS_DECLARE_ONE(name)            \
  extern "C" double name(double) noexcept;  \
  extern "C" float name##f(float) noexcept; \
  inline float name(float a) { return name##f(a); }
#define JITOPS_DECLARE_TWO(name)                   \
  extern "C" double name(double, double) noexcept; \
  extern "C" float name##f(float, float) noexcept; \
  inline float name(float a, float b) { return name##f(a, b); }

#define JITOPS_DECLARE_REAL(Real)                                                     \
  inline Real abs(Real a) { return static_cast<Real>(__builtin_fabs(a)); }            \
  inline Real min(Real a, Real b) { return static_cast<Real>(__builtin_fmin(a, b)); } \
  inline Real max(Real a, Real b) { return static_cast<Real>(__builtin_fmax(a, b)); } \
  inline Real rsqrt(Real a) { return static_cast<Real>(1 / __builtin_sqrt(a)); }      \
  inline bool isnan(Real a) { return __builtin_isnan(a); }                            \
  inline bool isinf(Real a) { return __builtin_isinf(a); }                            \
  inline bool isfinite(Real a) { return __builtin_isfinite(a); }                      \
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
inline long lround(double a) { return __builtin_lround(a); }
inline long lroundf(float a) { return __builtin_lroundf(a); }
inline float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float fma(float a, float b, float c) { return fmaf(a, b, c); }
inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
inline float pow(float a, int b) { return __builtin_powf(a, static_cast<float>(b)); }
inline float modff(float a, float* whole) { return __builtin_modff(a, whole); }
inline float ldexpf(float a, int power) { return __builtin_ldexpf(a, power); }
inline float exp10f(float a) { return __builtin_powf(10, a); }
inline float normcdff(float a) { return __builtin_erfcf(-a / __builtin_sqrtf(2)) / 2; }
inline float rsqrtf(float a) { return rsqrt(a); }
inline void sincosf(float a, float* sine, float* cosine) { *sine = __builtin_sinf(a), *cosine = __builtin_cosf(a); }

inline float __expf(float a) { return __builtin_expf(a); }
inline float __logf(float a) { return __builtin_logf(a); }
inline float __log2f(float a) { return __builtin_log2f(a); }
inline float __sinf(float a) { return __builtin_sinf(a); }
inline float __cosf(float a) { return __builtin_cosf(a); }
inline float __tanf(float a) { return __builtin_tanf(a); }
inline float __powf(float a, float b) { return __builtin_powf(a, b); }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __frcp_rn(float a) { return 1 / a; }
inline float __fsqrt_rn(float a) { return __builtin_sqrtf(a); }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __saturatef(float a) { return min(max(a, 0.0F), 1.0F); }
inline float __int2float_rn(int a) { return static_cast<float>(a); }
inline int __float2int_rz(float a) { return isnan(a) ? 0 : static_cast<int>(min(max(double{a}, -0x1p31), 0x1p31 - 1)); }
inline int __float2int_rn(float a) { return __float2int_rz(__builtin_rintf(a)); }
inline int __float2int_rd(float a) { return __float2int_rz(__builtin_floorf(a)); }
inline int __float2int_ru(float a) { return __float2int_rz(__builtin_ceilf(a)); }
// NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
