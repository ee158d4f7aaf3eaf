// The macros of CUDA's and torch's headers that jitops' preprocessor must expand itself: those that code tests in #if,
// that mark device code, or that call a user's macro. Host and device code share them. It holds only directives.
#pragma once

// NOLINTBEGIN(*-macro-to-enum, *-macro-parentheses, *-use-std-numbers)
#define CUDA_VERSION 12000
#define CUDART_VERSION 12000
// Without these, code takes the branches that it keeps for an old cuBLAS, some of which compute nothing.
#define CUBLAS_VER_MAJOR (CUDA_VERSION / 1000)
#define CUBLAS_VER_MINOR (CUDA_VERSION % 1000 / 10)
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VER_BUILD 0
#define CUBLAS_VERSION (10000 * CUBLAS_VER_MAJOR + 100 * CUBLAS_VER_MINOR)
#define TORCH_VERSION_MAJOR 2
#define TORCH_VERSION_MINOR 4
#define TORCH_VERSION_PATCH 0
#define TORCH_VERSION "2.4.0"

#ifdef __CUDACC__
#define C10_HOST __host__
#define C10_DEVICE __device__
#define C10_HOST_DEVICE __host__ __device__
#else
#define C10_HOST
#define C10_DEVICE
#define C10_HOST_DEVICE
#endif
#define AT_HOST C10_HOST
#define AT_DEVICE C10_DEVICE
#define AT_HOST_DEVICE C10_HOST_DEVICE
#define GPU_LAMBDA C10_HOST_DEVICE
#define C10_HIP_HOST_DEVICE

#define C10_ALWAYS_INLINE __attribute__((always_inline)) inline
#define C10_ALWAYS_INLINE_UNLESS_MOBILE C10_ALWAYS_INLINE
#define C10_NOINLINE __attribute__((noinline))
#define C10_UNUSED __attribute__((unused))
#define C10_NODISCARD [[nodiscard]]
#define C10_FALLTHROUGH [[fallthrough]]
#define C10_RESTRICT __restrict__
#define C10_LIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 1))
#define C10_UNLIKELY(condition) (__builtin_expect(static_cast<bool>(condition), 0))
#define C10_STRINGIZE_IMPL(text) #text
#define C10_STRINGIZE(text) C10_STRINGIZE_IMPL(text)
#define C10_CONCATENATE_IMPL(first, second) first##second
#define C10_CONCATENATE(first, second) C10_CONCATENATE_IMPL(first, second)
#define C10_MACRO_EXPAND(text) text

#define C10_WARP_SIZE 32
#if !defined(__CUDA_ARCH__)
#define JITOPS_THREADS_PER_SM 2048
#elif __CUDA_ARCH__ == 750
#define JITOPS_THREADS_PER_SM 1024
#elif (__CUDA_ARCH__ >= 860 && __CUDA_ARCH__ < 900) || __CUDA_ARCH__ >= 1100
#define JITOPS_THREADS_PER_SM 1536
#else
#define JITOPS_THREADS_PER_SM 2048
#endif
#define C10_MAX_THREADS_PER_BLOCK(threads) ((threads) <= 1024 ? (threads) : 256)
#define C10_MIN_BLOCKS_PER_SM(threads, blocks) \
  ((threads) * (blocks) <= JITOPS_THREADS_PER_SM ? (blocks) : (JITOPS_THREADS_PER_SM + (threads) - 1) / (threads))
#define C10_LAUNCH_BOUNDS_0 __launch_bounds__(256, 4)
#define C10_LAUNCH_BOUNDS_1(threads) __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(threads))
#define C10_LAUNCH_BOUNDS_2(threads, blocks) \
  __launch_bounds__(C10_MAX_THREADS_PER_BLOCK(threads), C10_MIN_BLOCKS_PER_SM(threads, blocks))

// Unlike assert, these stay under NDEBUG.
#define CUDA_KERNEL_ASSERT(condition) \
  ((condition) ? void() : ::jitops::kernels::fail_assertion(#condition, __FILE__, __LINE__))
#define CUDA_KERNEL_ASSERT_MSG(condition, message) \
  ((condition) ? void() : ::jitops::kernels::fail_assertion(message, __FILE__, __LINE__))

// The count has 64 bits, so that its last step cannot overflow.
#define CUDA_KERNEL_LOOP_TYPE(i, n, Index)                                                                 \
  for (int64_t jitops_##i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; jitops_##i < (n); \
       jitops_##i += static_cast<int64_t>(blockDim.x) * gridDim.x)                                         \
    if (Index i = jitops_##i; false) {                                                                     \
    } else
#define CUDA_KERNEL_LOOP(i, n) CUDA_KERNEL_LOOP_TYPE(i, n, int)

#define AT_FORALL_INT_TYPES(X) X(uint8_t, Byte) X(int8_t, Char) X(int16_t, Short) X(int, Int) X(int64_t, Long)
#define AT_FORALL_SCALAR_TYPES(X) AT_FORALL_INT_TYPES(X) X(float, Float) X(double, Double)
#define AT_FORALL_SCALAR_TYPES_AND(A, X) AT_FORALL_SCALAR_TYPES(X) X(JITOPS_TYPE_OF_##A, A)
#define AT_FORALL_SCALAR_TYPES_AND2(A, B, X) AT_FORALL_SCALAR_TYPES_AND(A, X) X(JITOPS_TYPE_OF_##B, B)
#define AT_FORALL_SCALAR_TYPES_AND3(A, B, C, X) AT_FORALL_SCALAR_TYPES_AND2(A, B, X) X(JITOPS_TYPE_OF_##C, C)
#define AT_FORALL_SCALAR_TYPES_EXCEPT_HALF(X) AT_FORALL_SCALAR_TYPES(X)
// NOLINTBEGIN(*-identifier-naming)
#define JITOPS_TYPE_OF_Bool bool
#define JITOPS_TYPE_OF_Half c10::Half
#define JITOPS_TYPE_OF_BFloat16 c10::BFloat16
// NOLINTEND(*-identifier-naming)

// cuda_fp16.h and cuda_bf16.h
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)

// math_constants.h
#define CUDART_INF_F INFINITY
#define CUDART_NAN_F NAN
#define CUDART_INF HUGE_VAL
#define CUDART_NAN static_cast<double>(NAN)
#define CUDART_NEG_ZERO_F (-0.0F)
#define CUDART_NEG_ZERO (-0.0)
#define CUDART_ZERO_F 0.0F
#define CUDART_ZERO 0.0
#define CUDART_ONE_F 1.0F
#define CUDART_ONE 1.0
#define CUDART_SQRT_HALF_F 0.7071067811865476F
#define CUDART_SQRT_HALF 0.7071067811865476
#define CUDART_SQRT_TWO_F 1.4142135623730951F
#define CUDART_SQRT_TWO 1.4142135623730951
#define CUDART_THIRD_F 0.3333333333333333F
#define CUDART_THIRD 0.3333333333333333
#define CUDART_PIO4_F 0.7853981633974483F
#define CUDART_PIO4 0.7853981633974483
#define CUDART_PIO2_F 1.5707963267948966F
#define CUDART_PIO2 1.5707963267948966
#define CUDART_3PIO4_F 2.356194490192345F
#define CUDART_3PIO4 2.356194490192345
#define CUDART_2_OVER_PI_F 0.6366197723675814F
#define CUDART_2_OVER_PI 0.6366197723675814
#define CUDART_PI_F 3.141592653589793F
#define CUDART_PI 3.141592653589793
#define CUDART_L2E_F 1.4426950408889634F
#define CUDART_L2E 1.4426950408889634
#define CUDART_L2T_F 3.321928094887362F
#define CUDART_L2T 3.321928094887362
#define CUDART_LG2_F 0.3010299956639812F
#define CUDART_LG2 0.3010299956639812
#define CUDART_LGE_F 0.4342944819032518F
#define CUDART_LGE 0.4342944819032518
#define CUDART_LN2_F 0.6931471805599453F
#define CUDART_LN2 0.6931471805599453
#define CUDART_LNT_F 2.302585092994046F
#define CUDART_LNT 2.302585092994046
#define CUDART_LNPI_F 1.1447298858494002F
#define CUDART_LNPI 1.1447298858494002
#define CUDART_MIN_DENORM_F 0x1p-149F
#define CUDART_MIN_DENORM 0x1p-1074
#define CUDART_MAX_NORMAL_F 0x1.fffffep127F
#define CUDART_NORM_HUGE_F 0x1.fffffep127F
#define CUDART_SQRT_2_OVER_PI_F 0.7978845608028654F
#define CUDART_SQRT_2OPI 0.7978845608028654
#define CUDART_SQRT_2PI 2.5066282746310007
#define CUDART_SQRT_PIO2 1.2533141373155003
#define CUDART_TWOTHIRD 0.6666666666666666
#define CUDART_TWO_TO_M126_F 0x1p-126F
#define CUDART_TWO_TO_23_F 0x1p23F
#define CUDART_TWO_TO_24_F 0x1p24F
#define CUDART_TWO_TO_31_F 0x1p31F
#define CUDART_TWO_TO_32_F 0x1p32F
#define CUDART_TWO_TO_126_F 0x1p126F
#define CUDART_TWO_TO_M1022 0x1p-1022
#define CUDART_TWO_TO_M54 0x1p-54
#define CUDART_TWO_TO_23 0x1p23
#define CUDART_TWO_TO_32 0x1p32
#define CUDART_TWO_TO_43 0x1p43
#define CUDART_TWO_TO_44 0x1p44
#define CUDART_TWO_TO_52 0x1p52
#define CUDART_TWO_TO_53 0x1p53
#define CUDART_TWO_TO_54 0x1p54
// NOLINTEND(*-macro-to-enum, *-macro-parentheses, *-use-std-numbers)
