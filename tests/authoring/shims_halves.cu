// cuda_fp16.h and cuda_bf16.h. H is __half or __nv_bfloat16.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "shims_checks.cuh"

// Each column is one function, in the order that the test lists them.
template <class H, class Pair>
__global__ void arithmetic(const Pair* left, const Pair* right, Pair* out) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  const Pair a = __ldg(left + row), b = right[row];
  const auto each = [&](auto function) { return Pair(H(function(a.x, b.x)), H(function(a.y, b.y))); };
  const Pair results[] = {__hadd2(a, b),
                          __hsub2(a, b),
                          __hmul2(a, b),
                          __h2div(a, b),
                          __hmin2(a, b),
                          __hmax2_nan(a, b),
                          __hlt2(a, b),
                          __hgeu2(a, b),
                          __hne2(a, b),
                          __habs2(a),
                          -a,
                          __hmul2_sat(a, b),
                          h2floor(a),
                          each([](H x, H y) { return x + y; }),
                          each([](H x, H y) { return __hsub_rn(x, y); }),
                          each([](H x, H y) { return x * y; }),
                          each([](H x, H y) { return x / y; }),
                          each([](H x, H y) { return __hmin(x, y); }),
                          each([](H x, H y) { return __hmax_nan(x, y); }),
                          each([](H x, H y) { return x < y; }),
                          each([](H x, H y) { return __hgeu(x, y); }),
                          each([](H x, H y) { return __hne(x, y); })};
  for (int column = 0; column < 22; ++column) out[column * gridDim.x * blockDim.x + row] = results[column];
}

template <class H, class Pair>
__global__ void approximations(const Pair* in, Pair* out) {
  const Pair a = in[threadIdx.x];
  const Pair results[] = {h2exp(a), h2log(a), h2sqrt(a), h2rsqrt(a), h2rcp(a), h2sin(a), h2tanh(a), __hfma2(a, a, a)};
  for (int column = 0; column < 8; ++column) out[column * blockDim.x + threadIdx.x] = results[column];
}

__global__ void conversions(int* report) {
  const float above_one = 1.0001f + report[1];
  CHECK(__half_as_ushort(__float2half_ru(above_one)) == 0x3c01 &&
        __half_as_ushort(__float2half_rd(-above_one)) == 0xbc01);
  CHECK(__half_as_ushort(__float2half_rz(1e9f)) == 0x7bff && __half_as_ushort(__float2half_rd(-1e-30f)) == 0x8001);
  CHECK(__bfloat16_as_ushort(__float2bfloat16_ru(above_one)) == 0x3f81 && __half2float(__int2half_rd(2051)) == 2050);
  // Rounded to float first, these would be ties.
  CHECK(__half_as_ushort(__double2half(1 + 0x1p-11 + 0x1p-40)) == 0x3c01);
  CHECK(__bfloat16_as_ushort(__double2bfloat16(-1 - 0x1p-8 - 0x1p-40)) == 0xbf81);
  CHECK(__half2int_rn(2.5f) == 2 && __half2short_rz(40000.f) == SHRT_MAX && __bfloat162uint_ru(1.5f) == 2);
  const __half_raw raw = __half(2);
  const half2 pair = __lowhigh2highlow(__floats2half2_rn(1, 2));
  CHECK(raw.x == 0x4000 && __low2float(pair) == 2 && __hisinf(-__half(1e9f)) == -1 &&
        __hbge2(pair, __high2half2(pair)));
  CHECK(__hcmadd(pair, pair, pair) == make_half2(5, 5) && __hfma_relu(pair.x, -pair.x, pair.y) == __half(0));
  volatile __half slots[2];
  slots[0] = CUDART_ONE_FP16;
  slots[1] = slots[0];
  __half read = slots[1];
  CHECK(read == __half(1) && (read = raw) == __half(2));
  CHECK(__hadd(3, 6) == 4 && __half2float(__hadd(pair.x, pair.y)) == 3);
}

template <class H, class Pair>
__global__ void sums(H* ones, Pair* pairs) {
  const Pair mine(H(threadIdx.x % 2), H(1));
  atomicAdd(ones + threadIdx.x % 3, __shfl_xor_sync(~0u, mine.x, 1));
  atomicAdd(pairs, __shfl_sync(~0u, mine, 1));
}
