// What jitops' preprocessor knows before it reads a user's file, together with macros.h and limits.h. No compiler reads
// this. It is the same on every machine, so that a module's host and device code always agree.

// NOLINTBEGIN
// nvcc 12 on 64-bit Linux.
#define __cplusplus 201703L
#define __STDC__ 1
#define __STDC_HOSTED__ 1
#define __GNUC__ 12
#define __GNUC_MINOR__ 0
#define __GNUC_PATCHLEVEL__ 0
#define __linux__ 1
#define __unix__ 1
#define __LP64__ 1
#define _LP64 1
#define __SIZEOF_POINTER__ 8
#define __SIZEOF_LONG__ 8
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __EXCEPTIONS 1
#define __cpp_exceptions 199711L
#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define CUB_VERSION 200001

// Code tests for these with #ifdef. Each expands to its own name, and so reaches the compiler.
#define __host__ __host__
#define __device__ __device__
#define __global__ __global__
#define __shared__ __shared__
#define __constant__ __constant__
#define __forceinline__ __forceinline__
#define __align__ __align__
#define __launch_bounds__ __launch_bounds__
#define NULL NULL
#define INFINITY INFINITY
#define NAN NAN
#define HUGE_VAL HUGE_VAL
#define HUGE_VALF HUGE_VALF
#define assert assert
#define TORCH_CHECK TORCH_CHECK
#define TORCH_INTERNAL_ASSERT TORCH_INTERNAL_ASSERT
#define AT_ASSERT AT_ASSERT
#define AT_ASSERTM AT_ASSERTM
#define AT_ERROR AT_ERROR
#define AT_CUDA_CHECK AT_CUDA_CHECK
#define C10_CUDA_CHECK C10_CUDA_CHECK
#define C10_CUDA_KERNEL_LAUNCH_CHECK C10_CUDA_KERNEL_LAUNCH_CHECK
#define AT_DISPATCH_CASE AT_DISPATCH_CASE
#define AT_DISPATCH_SWITCH AT_DISPATCH_SWITCH
// NOLINTEND
