// Much of what real extensions hold besides their kernels. 'An open quote, and a brace: {
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <torch/extension.h>

#include <vector>

#include "cuda_runtime.h"
#ifdef ANOTHER_PLATFORM
#include "not here.h"
#endif

using at::Tensor;
using namespace at;
using namespace pybind11::literals;
namespace py = pybind11;

#define HOST_DEVICE __host__ __device__
#define INLINE HOST_DEVICE __forceinline__
#define MAKE_FILL(name, value) \
  __global__ void name(float* out) { *out = value; /* a comment \
  over two lines */ }
#ifndef OFFSET
#define OFFSET 0
#endif

#if 0
void abandoned( {
#endif

static std::vector<int> sizes{1, 2};
const char* kBanner = R"x(} " )x";
constexpr int kMillion = 1'000'000;
typedef float (*Unary)(float);
enum Mode { kAdd, kSubtract };

struct __align__(8) Point {
  float x, y;
  Point(const Tensor& row) : x{row[0].item<float>()}, y{0} {}
  INLINE Point(float a, float b) : x{a}, y(b) {}
  std::string describe() const { return std::to_string(x); }
  INLINE float length() const;
};

INLINE float Point::length() const { return std::sqrt(x * x + y * y); }
INLINE Point operator-(Point a, Point b) { return {a.x - b.x, a.y - b.y}; }

REGISTER_SOMETHING(first, second)

extern "C" {
#ifdef OLD
__global__ void distances(Point* points, float* out, int count) {
#else
__global__ void __launch_bounds__(64) distances(const Point* points, float* out, Mode mode) {
#endif
  const int sizes = kMillion / 1000000;
  out[threadIdx.x] = (points[threadIdx.x] - points[0]).length() + (mode == kAdd ? sizes : -sizes) + OFFSET;
}
}

MAKE_FILL(fill_seven, 7)

namespace outer::inner {
template <typename scalar_t, int kWidth, bool kDoubles = (sizeof(scalar_t) > 8)>
static __global__ void warp_sums(const scalar_t* in, scalar_t* out) {
  at::opmath_type<scalar_t> sum = in[threadIdx.x];
  for (int step = kWidth / 2; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step, kWidth);
  if (threadIdx.x % kWidth == 0) out[threadIdx.x / kWidth] = kDoubles ? 2 * sum : sum;
}
__global__ void twin(int* out) { *out = 1; }
}  // namespace outer::inner

namespace other {
__global__ void twin(int* out) { *out = 2; }
}  // namespace other

template <class T>
__global__ void halves(T* values, T amount) {
  values[0] = values[0] * amount + 1;
  values[1] = std::numeric_limits<T>::lowest();
  atomicAdd(values + 2, max(values[0], 0.5f));
}

__global__ void pairs(const __half2* in, __nv_bfloat16* out) {
  const float2 both = __half22float2(__hmul2(*in, __float2half2_rn(2)));
  *out = __float2bfloat16(both.x + both.y);
}

__global__ void scalars(double* out, int a, unsigned char b, int64_t c, bool d, float e, const float4* optional) {
  extern __shared__ double room[];
  room[0] = optional != NULL ? optional->w : -1;
  out[0] = a, out[1] = b, out[2] = c, out[3] = d, out[4] = e, out[5] = room[0];
}

__global__ void peek(PackedTensorAccessor64<float, 2> wide, torch::PackedTensorAccessor<float, 1, RestrictPtrTraits, size_t> old, int at) {
  old[0] = wide[1][at];
}

template <class T>
struct Accumulator {
  using type = T;
};
#define ACCUMULATE_IN(T, Wide) template <> struct Accumulator<T> { using type = Wide; };
#define CONSTANT(name, value) const int name = value
ACCUMULATE_IN(at::Half, float)
CONSTANT(kCount, 4096);
const float kStart(2.f);
__device__ void atomicAdd(int64_t* address, int64_t value) { *address += value; }

template <class T>
__global__ void idioms(const T* in, float* out, int64_t* count) {
  static __shared__ float parts[1];
  typename Accumulator<T>::type sum = kStart;
  CUDA_KERNEL_LOOP(i, kCount) sum += in[i];
  half2 pair = make_half2(1, 2);
  pair += pair;
  parts[0] = sum + __high2half(pair);
  *out = parts[0];
  atomicAdd(count, int64_t{INT16_MAX});
}

__constant__ float table[2];
__global__ void from_table(float* out) { *out = table[0]; }

__global__ void by_value(float* out, Point point) { *out = point.x; }
__global__ void broken(float* out) { *out = thrust::reduce(out, out + 1); }
__global__ void with_ptx(unsigned* out) { asm("mov.u32 %0, %%laneid;" : "=r"(*out)); }

template __global__ void halves<float>(float*, float);

template <typename T>
std::vector<Tensor> launch(Tensor points, std::function<void(int)> done = {}) {
#pragma omp parallel for
  for (int i = 0; i < 1; ++i) distances<<<1, 64>>>(points.data_ptr<Point>(), nullptr, kAdd);
  return {points};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("launch", &launch<float>, "a brace: }"); }
