// CUDA's own functions.
#include "shims_checks.cuh"

struct Padded {
  char first;
  double second;
};

__global__ void constants(int* report) {
  constexpr float kLowest = -INFINITY, kNothing = NAN;
  constexpr double kHighest = std::numeric_limits<double>::infinity();
  constexpr size_t kOffset = offsetof(Padded, second);
  CHECK(kLowest < -FLT_MAX && kNothing != kNothing && kHighest > DBL_MAX && kOffset == 8);
  CHECK(SAME(decltype(UINT32_MAX), unsigned) && SAME(decltype(INT64_C(1)), int64_t) && SAME(uint_fast16_t, ulong));
  CHECK(CUDART_PI_F == static_cast<float>(M_PI) && CUDART_INF == HUGE_VAL);
  CHECK(alignof(char2) == 2 && alignof(float3) == 4 && alignof(longlong2) == 16 && alignof(ushort4) == 8);
  const dim3 place = threadIdx;
  const uint3 sizes = blockDim;
  const int gridDim = make_int1(3).x;
  CHECK(place.x == 0 && sizes.x == 1 && gridDim == 3);
}

__device__ constexpr float distance(float a, float b) { return fabsf(a - b); }

__global__ void overloads(int* report) {
  CHECK(distance(report[1], 2) == 2);
  const int two = 2 + report[1];
  CHECK(SAME(decltype(sqrt(two)), double) && SAME(decltype(pow(2.f, two)), float) && pow(two, 3) == 8);
  CHECK(min(int64_t{-5}, two) == -5 && max(1.5f, 2.5) == 2.5 && max(two, 2.5f) == 2.5f && umin(1, two) == 1);
  CHECK(fma(two, 3.f, 1) == 7 && ldexp(two, 3) == 16 && lround(two) == 2 && !isnan(two) && llabs(-two) == 2);
  CHECK(isnormal(1.f) && fpclassify(1e-40f) == FP_SUBNORMAL && isunordered(NAN, 1) && !isless(NAN, 1.f));
  int power;
  float sine, cosine, whole;
  sincospif(two + .5f, &sine, &cosine);
  CHECK(frexp(12.f, &power) == .75f && power == 4 && modff(2.5f, &whole) == .5f && sine == 1 && cosine == 0);
  CHECK(fabsf(norm3df(two, 3, 6) - 7) < 1e-5f && fabs(rhypot(3., 4.) - .2) < 1e-14);
}

__global__ void through_pointers(int* report) {
  const double parts[] = {2. + report[1], 3, 6};
  const float short_parts[] = {2.f + report[1], 3, 6};
  CHECK(fabs(norm(3, parts) - 7) < 1e-14 && fabs(rnorm(3, parts) - 1 / 7.) < 1e-15);
  CHECK(fabsf(normf(3, short_parts) - 7) < 1e-5f && fabsf(rnormf(3, short_parts) - 1 / 7.f) < 1e-6f);
  int count;
  double first, second;
  float sine, cosine;
  CHECK(frexpf(short_parts[2], &count) == .75f && count == 3 && modf(-parts[1] / 2, &first) == -.5 && first == -1);
  CHECK(remquo(7., parts[0], &count) == -1 && count == 4 && remquof(7, short_parts[1], &count) == 1 && count == 2);
  sincos(parts[0], &first, &second);
  CHECK(fabs(first - 0.9092974268256817) < 1e-15 && fabs(second + 0.4161468365471424) < 1e-15);
  sincosf(short_parts[0], &sine, &cosine);
  CHECK(fabs(sine - first) < 1e-6 && fabs(cosine - second) < 1e-6);
  __sincosf(short_parts[0], &sine, &cosine);
  CHECK(fabs(sine - first) < 1e-5 && fabs(cosine - second) < 1e-5);
  sincospi(parts[1], &first, &second);
  CHECK(first == 0 && second == -1 && isnan(nan("")) && isnan(nanf("")));
}

struct Counter {
  unsigned bits : 3;
  __device__ operator unsigned() { return bits; }
  __device__ unsigned operator()(unsigned) const { return sizeof(unsigned) * 2; }
};

__global__ void roundings(int* report) {
  const float below = report[1] - 1.5f;
  CHECK((uint32_t)floorf(below) == 0 && static_cast<size_t>(below) == 0 && (unsigned(below * 2.0)) == 0);
  CHECK((unsigned int)-below == 1 && (unsigned)(below * -1e20f) == UINT_MAX && (unsigned)(int)below == UINT_MAX);
  Counter counter{5};
  unsigned (*no_function)(unsigned) = nullptr;
  CHECK((unsigned)counter == 5 && (size_t)counter.bits == 5 && (uint)Counter{6} == 6 && counter(0) == 8);
  CHECK((size_t)no_function == 0 && (std::size_t)report % 4 == 0);
  const float tiny = 1e-20f + report[1];
  CHECK(__fadd_ru(1, tiny) == 1 + FLT_EPSILON && __fadd_rd(1, tiny) == 1 && __fsub_rz(1, tiny) == 1 - FLT_EPSILON / 2);
  CHECK(__fdiv_rd(1, 3) < __fdiv_ru(1, 3) && __dsqrt_rd(2) < __dsqrt_ru(2) && __fmaf_ru(tiny, tiny, 1) > 1);
  CHECK(__int2float_ru(16777217) == 16777218 && __int2float_rn(16777217) == 16777216 && 1 + tiny == 1);
  CHECK(__double2float_rd(.1) < .1 && __ull2double_rz(~0ull) == 0x1p64 - 2048);
  CHECK(__float2int_rn(2.5f) == 2 && __float2int_rd(-.5f) == -1 && __float2uint_rz(-3) == 0 &&
        __float2int_rz(NAN) == 0);
  CHECK(__float2int_ru(1e20f) == INT_MAX && __double2ll_rz(-1e30) == LLONG_MIN && __double2uint_rn(1e30) == UINT_MAX);
}

__global__ void integers(int* report) {
  const unsigned word = 0x80ff017fu + report[1];
  CHECK(__brev(word) == 0xfe80ff01u && __clzll(word) == 32 && __fns(word, 0, 8) == 8 && __fns(word, 30, -1) == 23);
  CHECK(__byte_perm(word, 0x44, 0x0143) == 0x7f014480u && __funnelshift_l(word, 1, 4) == 0x18);
  CHECK(__funnelshift_rc(word, 5, 40) == 5 && __mulhi(-1, 5) == -1 && __umul64hi(1ull << 63, 6) == 3);
  CHECK(__mul24(0x1ffffff, 3) == -3 && __rhadd(1, 2) == 2 && __uhadd(word, word) == word && __sad(-2, 3, 1) == 6);
  CHECK(__hiloint2double(__double2hiint(.1), __double2loint(.1)) == .1);
  CHECK(__vadd4(word, 0x01010101) == 0x81000280u && __vaddss4(word, 0x01010101) == 0x8100027fu);
  CHECK(__vabsss4(word) == 0x7f01017fu && __vcmplts2(word, 0) == 0xffff0000u && __vsadu4(word, 0) == 511);
  CHECK(__dp4a(static_cast<int>(word), 0x01010102, 1) == 127 && __dp2a_hi(0x00020001u, word, 0u) == 511);
  CHECK(__dp2a_lo(0x00020001u, word, 0u) == 129);
}

__global__ void warps(int* report) {
  const int lane = threadIdx.x % 32;
  CHECK(__shfl(lane, 3) == 3 && __shfl_xor(1.f * lane, 1) == (lane ^ 1));
  CHECK(__shfl_down(lane, 2, 8) == (lane % 8 < 6 ? lane + 2 : lane));
  CHECK(__shfl_up(int64_t{lane} << 40, 1) == int64_t{max(lane - 1, 0)} << 40);
  CHECK(__ballot(lane < 4) == 15 && __any(lane == 9) && !__all(lane));
  CHECK(__uni_sync(~0u, threadIdx.x < 32) && !__uni_sync(~0u, lane == 1));
  __syncwarp();
  CHECK(__activemask() == ~0u && __shfl_up_sync(~0u, lane, 3) == (lane < 3 ? lane : lane - 3));
  CHECK(__ballot_sync(~0u, lane % 2) == 0xaaaaaaaau && __any_sync(~0u, lane == 31) && !__all_sync(~0u, lane < 31));
  CHECK(__syncthreads_count(lane < 3) == 6 && __syncthreads_or(threadIdx.x == 40) && !__syncthreads_and(lane));
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
  const unsigned bits = 0x100 + lane;
  CHECK(__reduce_max_sync(~0u, -lane) == 0 && __reduce_and_sync(~0u, bits) == 0x100);
  CHECK(__reduce_or_sync(~0u, bits) == 0x11f && __reduce_xor_sync(~0u, lane < 3 ? bits : 0) == 0x103);
  int all_match;
  CHECK(__match_any_sync(~0u, lane / 16) == 0xffffu << (lane & 16));
  CHECK(__match_all_sync(~0u, 1.5, &all_match) == ~0u && all_match);
  CHECK(__reduce_add_sync(~0u, lane) == 496 && __reduce_min_sync(~0u, lane - 5) == -5);
#endif
}

__global__ void divided_warp(int* report) {
  if (threadIdx.x < 5) *report = __ballot(1);
  *report = __ballot(1);
}

__global__ void atomics(int* report) {
  __shared__ unsigned count;
  count = 0;
  CHECK(atomicDec(&count, 7) == 0 && atomicInc(&count, 7) == 7 && atomicAdd_block(&count, 6) == 0);
  CHECK(atomicCAS(&count, 5, 1) == 6 && atomicCAS_block(&count, 6u, 3u) == 6 && atomicXor(&count, 1) == 3 &&
        count == 2);
}

__global__ void memory(int* report) {
  int* const word = report + 2;
  __stcs(word, 5);
  __threadfence_block();
  CHECK(__ldcv(word) == 5 && __ldcs(word) == 5);
  __stcg(word, 6);
  __threadfence();
  CHECK(__ldcg(word) == 6);
  __stwt(word, 7);
  __threadfence_system();
  CHECK(__ldca(word) == 7);
  __stwb(word, 8);
  __threadfence();
  CHECK(__ldlu(word) == 8);

  int* const heap = static_cast<int*>(malloc(2 * sizeof(int)));
  memset(heap, 1, 2 * sizeof(int));
  const int seven = 7;
  memcpy(heap, &seven, sizeof(int));
  CHECK(heap[0] == 7 && heap[1] == 0x01010101);
  free(heap);

  const long long start = clock64();
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
  __nanosleep(1);
#endif
  CHECK(clock64() >= start && SAME(decltype(clock()), clock_t) && printf("") >= 0);
}

__global__ void traps(int* report) { __trap(); }
__global__ void breaks(int* report) { __brkpt(); }

__global__ void asserts(int* report) { CUDA_KERNEL_ASSERT(*report == 1); }

// Each column is one function, in the order that the test lists them.
template <class T>
__global__ void special(const T* in, T* out) {
  const T x = in[blockIdx.x];
  const T results[] = {erfinv(x), erfcinv(1 - x), erfcx(20 * x),        normcdf(5 * x),       normcdfinv((x + 1) / 2),
                       rcbrt(x),  sinpi(3 * x),   cyl_bessel_i0(9 * x), cyl_bessel_i1(9 * x), cospi(3 * x),
                       exp10(x)};
  for (int column = 0; column < 11; ++column) out[blockIdx.x * 11 + column] = results[column];
}
