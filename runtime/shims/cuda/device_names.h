// Device code's commonest names, so that the bodies of __host__ __device__ functions parse. None is defined: host code
// that really calls one does not link. The templates lose to any declaration of a user's.
#pragma once

#include <type_traits>

#include "shims/vector_types.h"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier, *-macro-parentheses): the names are CUDA's
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;

#define JITOPS_GIVES(Result, name) \
  template <class... Arguments>    \
  Result name(Arguments...);
#define JITOPS_READS(name)               \
  template <class T, class... Arguments> \
  std::remove_cv_t<T> name(T*, Arguments...);
#define JITOPS_SHUFFLES(name)            \
  template <class T, class... Arguments> \
  T name(T, Arguments...);               \
  template <class T, class... Arguments> \
  T name##_sync(unsigned, T, Arguments...);

// clang-format off
JITOPS_GIVES(void, __syncthreads) JITOPS_GIVES(void, __syncwarp) JITOPS_GIVES(void, __threadfence)
JITOPS_GIVES(void, __threadfence_block) JITOPS_GIVES(void, __threadfence_system) JITOPS_GIVES(void, __trap)
JITOPS_GIVES(void, __nanosleep) JITOPS_GIVES(void, __sincosf)
JITOPS_GIVES(int, __syncthreads_count) JITOPS_GIVES(int, __syncthreads_and) JITOPS_GIVES(int, __syncthreads_or)
JITOPS_GIVES(int, __all) JITOPS_GIVES(int, __any) JITOPS_GIVES(int, __all_sync) JITOPS_GIVES(int, __any_sync)
JITOPS_GIVES(int, __popc) JITOPS_GIVES(int, __popcll) JITOPS_GIVES(int, __clz) JITOPS_GIVES(int, __clzll)
JITOPS_GIVES(int, __ffs) JITOPS_GIVES(int, __ffsll) JITOPS_GIVES(int, __mul24) JITOPS_GIVES(int, __mulhi)
JITOPS_GIVES(int, __float_as_int) JITOPS_GIVES(int, __float2int_rn) JITOPS_GIVES(int, __float2int_rz)
JITOPS_GIVES(int, __float2int_rd) JITOPS_GIVES(int, __float2int_ru) JITOPS_GIVES(int, __double2int_rn)
JITOPS_GIVES(int, __double2int_rz) JITOPS_GIVES(int, __double2int_rd) JITOPS_GIVES(int, __double2int_ru)
JITOPS_GIVES(int, __double2hiint) JITOPS_GIVES(int, __double2loint)
JITOPS_GIVES(unsigned, __ballot) JITOPS_GIVES(unsigned, __ballot_sync) JITOPS_GIVES(unsigned, __activemask)
JITOPS_GIVES(unsigned, __match_any_sync) JITOPS_GIVES(unsigned, __brev) JITOPS_GIVES(unsigned, __umul24)
JITOPS_GIVES(unsigned, __umulhi) JITOPS_GIVES(unsigned, __byte_perm) JITOPS_GIVES(unsigned, __funnelshift_l)
JITOPS_GIVES(unsigned, __funnelshift_r) JITOPS_GIVES(unsigned, __float_as_uint) JITOPS_GIVES(unsigned, __float2uint_rn)
JITOPS_GIVES(unsigned, __float2uint_rz) JITOPS_GIVES(unsigned, __float2uint_rd) JITOPS_GIVES(unsigned, __float2uint_ru)
JITOPS_GIVES(long long, clock64) JITOPS_GIVES(long long, __mul64hi) JITOPS_GIVES(long long, __double_as_longlong)
JITOPS_GIVES(long long, __float2ll_rn) JITOPS_GIVES(long long, __float2ll_rz) JITOPS_GIVES(long long, __double2ll_rn)
JITOPS_GIVES(long long, __double2ll_rz)
JITOPS_GIVES(unsigned long long, __brevll) JITOPS_GIVES(unsigned long long, __umul64hi)
JITOPS_GIVES(float, __expf) JITOPS_GIVES(float, __exp10f) JITOPS_GIVES(float, __logf) JITOPS_GIVES(float, __log2f)
JITOPS_GIVES(float, __log10f) JITOPS_GIVES(float, __powf) JITOPS_GIVES(float, __sinf) JITOPS_GIVES(float, __cosf)
JITOPS_GIVES(float, __tanf) JITOPS_GIVES(float, __fdividef) JITOPS_GIVES(float, fdividef)
JITOPS_GIVES(float, __saturatef) JITOPS_GIVES(float, __int_as_float) JITOPS_GIVES(float, __uint_as_float)
JITOPS_GIVES(float, __int2float_rn) JITOPS_GIVES(float, __uint2float_rn) JITOPS_GIVES(float, __ll2float_rn)
JITOPS_GIVES(float, __double2float_rn) JITOPS_GIVES(float, __fadd_rn) JITOPS_GIVES(float, __fadd_rz)
JITOPS_GIVES(float, __fadd_rd) JITOPS_GIVES(float, __fadd_ru) JITOPS_GIVES(float, __fsub_rn)
JITOPS_GIVES(float, __fmul_rn) JITOPS_GIVES(float, __fmul_rz) JITOPS_GIVES(float, __fmul_rd)
JITOPS_GIVES(float, __fmul_ru) JITOPS_GIVES(float, __fdiv_rn) JITOPS_GIVES(float, __fmaf_rn)
JITOPS_GIVES(float, __frcp_rn) JITOPS_GIVES(float, __fsqrt_rn) JITOPS_GIVES(float, __frsqrt_rn)
JITOPS_GIVES(float, norm3df) JITOPS_GIVES(float, rnorm3df) JITOPS_GIVES(float, norm4df) JITOPS_GIVES(float, rnorm4df)
JITOPS_GIVES(float, rhypotf)
JITOPS_GIVES(double, __longlong_as_double) JITOPS_GIVES(double, __hiloint2double) JITOPS_GIVES(double, __int2double_rn)
JITOPS_GIVES(double, __dadd_rn) JITOPS_GIVES(double, __dsub_rn) JITOPS_GIVES(double, __dmul_rn)
JITOPS_GIVES(double, __ddiv_rn) JITOPS_GIVES(double, __fma_rn) JITOPS_GIVES(double, __drcp_rn)
JITOPS_GIVES(double, __dsqrt_rn) JITOPS_GIVES(double, norm3d) JITOPS_GIVES(double, rnorm3d)
JITOPS_GIVES(double, norm4d) JITOPS_GIVES(double, rnorm4d) JITOPS_GIVES(double, rhypot)
JITOPS_READS(__ldg) JITOPS_READS(__ldca) JITOPS_READS(__ldcg) JITOPS_READS(__ldcs) JITOPS_READS(atomicAdd)
JITOPS_READS(atomicSub) JITOPS_READS(atomicExch) JITOPS_READS(atomicMin) JITOPS_READS(atomicMax)
JITOPS_READS(atomicInc) JITOPS_READS(atomicDec) JITOPS_READS(atomicCAS) JITOPS_READS(atomicAnd) JITOPS_READS(atomicOr)
JITOPS_READS(atomicXor) JITOPS_READS(atomicAdd_block) JITOPS_READS(atomicAdd_system) JITOPS_READS(gpuAtomicAdd)
JITOPS_READS(gpuAtomicAddNoReturn) JITOPS_READS(gpuAtomicMul) JITOPS_READS(gpuAtomicMin) JITOPS_READS(gpuAtomicMax)
JITOPS_SHUFFLES(__shfl) JITOPS_SHUFFLES(__shfl_up) JITOPS_SHUFFLES(__shfl_down) JITOPS_SHUFFLES(__shfl_xor)
// clang-format on

#undef JITOPS_GIVES
#undef JITOPS_READS
#undef JITOPS_SHUFFLES
    // NOLINTEND(*-identifier-naming, *-reserved-identifier, *-macro-parentheses)
