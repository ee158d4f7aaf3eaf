// Device code, which the module holds as text, and the host code that launches it.
#include <ATen/core/Array.h>
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/CUDAGeneratorImpl.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <frozen.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/scan.h>

#include <ATen/cuda/CUDAGraphsUtils.cuh>
#include <ATen/cuda/detail/IndexUtils.cuh>
#include <cub/cub.cuh>

#include "include/weights.cuh"

using at::Tensor;
using at::cuda::detail::TensorInfo;

namespace ops {

template <class T, int kCount>
__global__ void weigh(const T* in, T* out) {
  extern __shared__ float staged[];
  staged[threadIdx.x] = WEIGHED(float(in[threadIdx.x]), threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = staged[kCount - 1 - threadIdx.x];
  atomicAdd(&config::visits, 1);
}

// A member after each byte shows its type's alignment.
struct Aligned {
  char a;
  __half2 halves;
  char b;
  __nv_bfloat162 brains;
  char c;
  float4 floats;
  char d;
  c10::complex<double> complex;
  char e;
  short3 shorts;
  char f;
  longlong2 longs;
  at::ScalarType dtype;
  uchar2 bytes;
};

// Only its type tells the next kernel from this one.
__global__ void read_layouts(double* out) { out[0] = -1; }

__global__ void read_layouts(double* out, c10::Half half, c10::BFloat16 brain, __half cuda_half,
                             __nv_bfloat16 cuda_brain, Aligned aligned, dim3 sizes, c10::complex<float> complex,
                             at::PackedTensorAccessor32<float, 2, at::RestrictPtrTraits> narrow,
                             at::PackedTensorAccessor64<float, 2> wide, TensorInfo<float, int> info,
                             at::detail::Array<short, 3> array, at::PhiloxCudaState eager, at::PhiloxCudaState captured,
                             at::ScalarType dtype, float3 factors) {
  if (blockIdx.x + blockIdx.y + blockIdx.z + threadIdx.x + threadIdx.y + threadIdx.z != 0) return;
  const auto put = [&](auto... values) { ((*out++ = double(values)), ...); };
  const auto now = at::cuda::philox::unpack(eager), later = at::cuda::philox::unpack(captured);
  put(float(half), float(brain), __half2float(cuda_half), __bfloat162float(cuda_brain));
  put(__low2float(aligned.halves), __high2float(aligned.halves), __low2float(aligned.brains),
      __high2float(aligned.brains));
  put(aligned.floats.x, aligned.floats.w, aligned.shorts.z, aligned.longs.y, aligned.bytes.y, sizes.x, sizes.z);
  put(aligned.complex.real(), aligned.complex.imag(), complex.real(), complex.imag());
  put(narrow[2][1], narrow.size(0), narrow.stride(1), wide[2][1], wide.size(0), wide.stride(1));
  put(info.data[at::cuda::detail::IndexToOffset<float, int, -1>::get(5, info)], info.sizes[0], info.strides[1],
      info.dims);
  put(array[0], array[2]);
  put(std::get<0>(now), std::get<1>(now), std::get<0>(later), std::get<1>(later));
  put(aligned.dtype == at::ScalarType::BFloat16, dtype == at::ScalarType::Float);
  put(gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z);
  put(factors.x * factors.y + factors.z);
#if __CUDA_ARCH__ >= 800
  put(1);
#else
  put(0);
#endif
}

}  // namespace ops

// Of four halves. The result is in reverse.
Tensor weigh(const Tensor& x) {
  const Tensor out = at::empty_like(x);
  ops::weigh<at::Half, 4>
      <<<1, 4, 4 * sizeof(float), at::cuda::getCurrentCUDAStream()>>>(x.data_ptr<at::Half>(), out.data_ptr<at::Half>());
  return out;
}

static void set_last_weight(float weight) {
  cudaMemcpyToSymbol(config::weights, &weight, sizeof weight, 3 * sizeof weight);
}

// Returns the count, and clears it.
static int take_visits() {
  int count = -1;
  void* address = nullptr;
  size_t bytes = 0;
  cudaMemcpyFromSymbol(&count, config::visits, sizeof count);
  cudaGetSymbolAddress(&address, config::visits);
  cudaGetSymbolSize(&bytes, config::visits);
  cudaMemset(address, 0, bytes);
  return count;
}

// The most threads and dynamic shared memory of a block, and the blocks that fit an SM.
static std::tuple<int, int, int> kernel_limits(int shared_bytes) {
  const auto kernel = ops::weigh<at::Half, 4>;
  cudaFuncAttributes attributes;
  int blocks = 0;
  C10_CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  C10_CUDA_CHECK(cudaFuncGetAttributes(&attributes, kernel));
  C10_CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, 32, 0));
  return {attributes.maxThreadsPerBlock, attributes.maxDynamicSharedSizeBytes, blocks};
}

static void launch_too_wide() { ops::weigh<at::Half, 4><<<1, 1 << 20>>>(nullptr, nullptr); }

// `matrix` has floats, and `state` a seed and an offset.
static Tensor layouts(const Tensor& matrix, const Tensor& state) {
  const Tensor out = at::zeros({45}, matrix.options().dtype(at::kDouble));
  ops::Aligned aligned{};
  aligned.halves = __floats2half2_rn(5, 6);
  aligned.brains = __floats2bfloat162_rn(7, 8);
  aligned.floats = make_float4(9, 0, 0, 10);
  aligned.shorts = make_short3(0, 0, 11);
  aligned.longs = make_longlong2(0, 12);
  aligned.bytes = make_uchar2(0, 13);
  aligned.complex = {16, 17};
  aligned.dtype = at::kBFloat16;
  at::detail::Array<short, 3> array(20);
  array[2] = 21;
  auto* const generator =
      at::get_generator_or_default<at::CUDAGeneratorImpl>(std::nullopt, at::cuda::detail::getDefaultCUDAGenerator());
  int64_t* const pair = state.data_ptr<int64_t>();
  // The product's last term is lost unless it is fused with the sum, which the build's flag forbids.
  const float3 factors = make_float3(1 + 0x1p-12F, 1 + 0x1p-12F, -1 - 0x1p-11F);
  ops::read_layouts<<<dim3(1, 2, 3), dim3(4, 3, 2)>>>(
      out.data_ptr<double>(), c10::Half(1.5F), c10::BFloat16(2.5F), __float2half(3.5F), __float2bfloat16(4.5F), aligned,
      dim3(14, 0, 15), c10::complex<float>(18, 19), matrix.packed_accessor32<float, 2, at::RestrictPtrTraits>(),
      matrix.packed_accessor64<float, 2>(), at::cuda::detail::getTensorInfo<float, int>(matrix), array,
      generator->philox_cuda_state(8), at::PhiloxCudaState(pair, pair + 1, uint64_t{1} << 32), matrix.scalar_type(),
      factors);
  return out;
}

#define WITH_SCRATCH(algorithm, ...)                                                            \
  do {                                                                                          \
    size_t bytes = 0;                                                                           \
    C10_CUDA_CHECK(algorithm(nullptr, bytes, __VA_ARGS__));                                     \
    const Tensor scratch = at::empty({int64_t(bytes)}, at::device(at::kCUDA).dtype(at::kByte)); \
    C10_CUDA_CHECK(algorithm(scratch.data_ptr(), bytes, __VA_ARGS__));                          \
  } while (false)

template <class T>
static T* as(const Tensor& x) {
  return static_cast<T*>(x.data_ptr());
}

// The runtime moves values of one word itself. For others it gives the order.
template <class Key, class Value, bool kFalls>
static std::pair<Tensor, Tensor> sort(const Tensor& keys, const Tensor& values, int begin_bit, int end_bit) {
  const Tensor keys_out = at::empty_like(keys), values_out = at::empty_like(values);
  if constexpr (kFalls) {
    WITH_SCRATCH(cub::DeviceRadixSort::SortPairsDescending, as<Key>(keys), as<Key>(keys_out), as<Value>(values),
                 as<Value>(values_out), keys.numel(), begin_bit, end_bit);
  } else {
    WITH_SCRATCH(cub::DeviceRadixSort::SortPairs, as<Key>(keys), as<Key>(keys_out), as<Value>(values),
                 as<Value>(values_out), keys.numel(), begin_bit, end_bit);
  }
  return {keys_out, values_out};
}

static Tensor segment_sums(const Tensor& x, const Tensor& bounds) {
  const Tensor sums = at::empty({bounds.numel() - 1}, x.options());
  WITH_SCRATCH(cub::DeviceSegmentedReduce::Sum, as<int>(x), as<int>(sums), sums.numel(), as<int>(bounds),
               as<int>(bounds) + 1);
  return sums;
}

static Tensor greatest_before(const Tensor& x, int initial) {
  const Tensor out = at::empty_like(x);
  thrust::exclusive_scan(thrust::device, as<int>(x), as<int>(x) + x.numel(), as<int>(out), initial,
                         thrust::maximum<int>());
  return out;
}

struct Mix {
  int scale;
  template <class Tuple>
  __device__ void operator()(Tuple items) const {
    thrust::get<0>(items) = scale * thrust::get<1>(items) + thrust::get<2>(items) + thrust::get<3>(items);
  }
};

// out[i] = 10 x[last - i] - (3 + i) + 1000
static Tensor mix(const Tensor& x) {
  const Tensor out = at::empty_like(x);
  const auto first = thrust::make_zip_iterator(
      thrust::make_tuple(thrust::device_pointer_cast(as<int>(out)),
                         thrust::make_permutation_iterator(thrust::make_reverse_iterator(as<int>(x) + x.numel()),
                                                           thrust::make_counting_iterator(0)),
                         thrust::make_transform_iterator(thrust::make_counting_iterator(3), thrust::negate<int>()),
                         thrust::make_constant_iterator(1000)));
  thrust::for_each(thrust::device, first, first + x.numel(), Mix{10});
  return out;
}

void bind_kernels(pybind11::module& module) {
  module.def("weigh", weigh);
  module.def("set_last_weight", set_last_weight);
  module.def("take_visits", take_visits);
  module.def("kernel_limits", kernel_limits);
  module.def("launch_too_wide", launch_too_wide);
  module.def("layouts", layouts);
  module.def("sort_signed", sort<int, int64_t, false>);
  module.def("sort_unsigned", sort<unsigned, int64_t, false>);
  module.def("sort_points_falling", sort<float, float3, true>);
  module.def("segment_sums", segment_sums);
  module.def("greatest_before", greatest_before);
  module.def("mix", mix);
}
