// What extensions define for themselves, although the shims have it too.
#include <ATen/ATen.h>
#include <cuda_fp16.h>

#include "shims_checks.cuh"

using namespace at;
using namespace std;

typedef unsigned int uint;
typedef long int64_t;

#define CUDA_KERNEL_LOOP(i, n) for (int i = 0; i < (n); i += 2)

// Their results are wrong on purpose, to tell them from the shims'.
static __inline__ __device__ double atomicAdd(double*, double) { return 11; }
__device__ at::Half atomicAdd(at::Half*, at::Half) { return 12; }
__device__ __half operator+(const __half&, const __half&) { return 13; }
__device__ __half2 operator*(__half2 a, __half2) { return a; }
__device__ __half __habs(__half) { return 14; }
__device__ bool operator<(const __half& a, const __half& b) { return !__hlt(a, b); }
__device__ float erfcinv(float, float) { return 15; }
template <class T>
__device__ T THCCeilDiv(T, T) {
  return 16;
}
template <class A, class B>
__device__ A ceil_div(A, B) {
  return 17;
}
template <class T>
__device__ T max(T, T, T) {
  return 18;
}
template <class T>
__device__ T round(T) {
  return 19;
}
template <class T>
__device__ T clamp(T, T, T) {
  return 20;
}
template <class T>
__device__ void swap(T& a, T&) {
  a = 21;
}
template <class T>
__device__ T load(const T*) {
  return 22;
}
template <class T>
__device__ T WARP_SHFL_XOR(T, int, int = warpSize, unsigned = ~0u) {
  return 23;
}
template <class T>
__device__ T atomicMax(T*, T) {
  return 24;
}
__device__ float3 operator+(float3 a, float3) { return a; }
__device__ float3 min(float3, float3 b) { return b; }

// These two stand on CUDA's.
__device__ at::Half __shfl_down_sync(unsigned lanes, at::Half value, unsigned distance) {
  const __half plain = value;
  return __shfl_down_sync(lanes, plain, distance);
}
template <class T>
__device__ T third() {
  return T(1.0 / 3);
}
template <>
__device__ c10::Half third<c10::Half>() {
  return __double2half(1.0 / 3);
}

__global__ void own(int* report) {
  __shared__ double wide;
  at::Half narrow = 1;
  const __half one = 1;
  int first = 1, second = 2, steps = 0;
  float real = 0;
  swap(first, second);
  CUDA_KERNEL_LOOP(i, 6) steps += 1;
  CHECK(atomicAdd(&wide, 1.) == 11 && atomicAdd(&narrow, 1) == 12 && __half2float(one + one) == 13 && one < one);
  CHECK(__half2float(__habs(one)) == 14 && erfcinv(1, 1) == 15 && THCCeilDiv(1, 1) == 16 && ceil_div(1, 1) == 17);
  CHECK(max(1, 1, 1) == 18 && round(1) == 19 && clamp(1, 1, 1) == 20 && first == 21 && load(&narrow) == 22);
  CHECK(WARP_SHFL_XOR(1, 1) == 23 && atomicMax(&real, 1.f) == 24 && steps == 3 && uint{1} + int64_t{1} == 2);
  CHECK(min(float3{}, make_float3(1, 2, 3) + float3{}).y == 2 && __low2float(make_half2(2, 2) * make_half2(3, 3)) == 2);
  CHECK(__shfl_down_sync(~0u, at::Half(threadIdx.x), 1u) == min(threadIdx.x + 1, 31u) && third<at::Half>().x == 0x3555);
}
