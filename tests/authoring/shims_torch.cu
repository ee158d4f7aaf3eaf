// torch's side.
#include <torch/extension.h>

#include <ATen/cuda/Atomic.cuh>

#include "shims_checks.cuh"

template <class T, class Wide>
__global__ void mixed(int* report) {
  T value = 3;
  CHECK(SAME(decltype(value * 2), T) && SAME(decltype(int64_t{2} - value), T) && SAME(decltype(-value), T));
  CHECK(SAME(decltype(value * 2.f), float) && SAME(decltype(2. / value), double));
  CHECK(SAME(decltype(pow(value, 2)), float) && SAME(decltype(pow(value, .5)), double));
  value += 1.f;
  CHECK(value / 8 == .5f && T(T(2).x, T::from_bits()) == 2 && std::sqrt(value) == 2 && max(value, 1) == 4);
  CHECK(SAME(at::opmath_type<T>, Wide) && std::is_same_v<at::acc_type<int8_t, true>, int64_t>);
  constexpr T kLowest = std::numeric_limits<T>::lowest();
  CHECK(at::numeric_limits<T>::lower_bound() < kLowest && T(1) + std::numeric_limits<T>::epsilon() > 1);
  CHECK(at::_isnan(std::numeric_limits<T>::quiet_NaN()) && THCNumerics<T>::lt(THCNumerics<T>::neg(value), 0));
  CHECK(c10::load(&value) == 4 && c10::convert<uint8_t>(T(-1)) == 255 && c10::cuda::compat::max(1.f, 2.f) == 2);
}

__global__ void helpers(int* report) {
  const __half theirs = at::Half(1.5f);
  const at::Half back = theirs;
  CHECK(static_cast<at::Half>(static_cast<__half>(back)) == 1.5f && __half2float(back) == 1.5f);
  CHECK(back.operator __half().x == theirs.x);
  CHECK(at::ceil_div(7, 2) == 4 && THCRoundUp(7, 4) == 8 && static_cast<int>(at::kBool) == 11);
  CHECK(at::round_up(7, 4) == 8 && at::cuda::ATenCeilDiv(9, 4) == 3 && div_rtn(-7, 2) == -4 && at::_isinf(-INFINITY));
  const auto [seed, offset] = at::cuda::philox::unpack(at::PhiloxCudaState(uint64_t{5}, uint64_t{8}));
  CHECK(seed == 5 && offset == 8);
  CHECK(at::detail::Array<int, 3>(4)[2] == 4 && alignof(at::native::memory::aligned_vector<at::Half, 4>) == 8);
  int items[] = {0, 1, 2, 3, 4, 5};
  const int64_t sizes[] = {2, 3}, strides[] = {3, 1};
  const at::PackedTensorAccessor32<int, 2, at::RestrictPtrTraits> table(items, sizes, strides);
  CHECK(table[1][0] == 3 && table.transpose(0, 1)[2][1] == 5 && table[1].size(0) == 3 && table[1].data() == items + 3);
}

__global__ void complex_numbers(int* report) {
  using Complex = c10::complex<float>;
  __shared__ float2 storage[3];
  Complex* const parts = reinterpret_cast<Complex*>(storage);
  const Complex z(3, -4);
  CHECK(SAME(at::scalar_value_type<Complex>::type, float) && c10::is_complex<Complex>::value && alignof(Complex) == 8);
  CHECK(z * std::conj(z) == 25 && std::abs(z) == 5 && 2 * z - 1 == Complex(5, -8) &&
        z / Complex(0, 2) == Complex(-2, -1.5f));
  CHECK(std::abs(std::exp(std::log(z)) - z) < 1e-5f && std::sqrt(z) == Complex(2, -1) && std::exp(0.f) == 1);
  const auto is_near = [](Complex a, Complex b) { return std::abs(a - b) < 1e-5f; };
  const Complex w(.5f, 1), i(0, 1), up = std::exp(w), down = std::exp(-w);
  CHECK(std::real(z) == 3 && std::imag(z) == -4 && std::norm(z) == 25 && is_near(c10::polar(5.f, std::arg(z)), z));
  CHECK(is_near(std::sinh(w), (up - down) / 2) && is_near(std::cosh(w), (up + down) / 2));
  CHECK(is_near(std::sin(i * w), i * std::sinh(w)) && is_near(std::cos(i * w), std::cosh(w)));
  CHECK(is_near(std::tanh(w), (up - down) / (up + down)) && is_near(std::tan(i * w), i * std::tanh(w)));
  CHECK(is_near(std::pow(2.f, std::log2(w)), w) && is_near(std::pow(10.f, std::log10(w)), w));
  CHECK(WARP_SHFL_UP(z * threadIdx.x, 1) == z * (threadIdx.x - (threadIdx.x % 32 > 0)));
  const Complex total = at::native::cuda_utils::BlockReduceSum(z * threadIdx.x, parts);
  if (threadIdx.x == 0) parts[2] = total;
  __syncthreads();
  gpuAtomicAdd(parts + 2, z);
  __syncthreads();
  CHECK(parts[2] == z * (2016 + 64));
}

__global__ void reductions(int* report) {
  __shared__ float parts[32];
  const int lane = threadIdx.x % 32;
  CHECK(WARP_SHFL_XOR(at::Half(lane), 1) == (lane ^ 1));
  CHECK(WARP_BALLOT(lane < 2) == 3 && doLdg(report + 2) == 0);
  WARP_SYNC();
  CHECK(ACTIVE_MASK() == ~0u && WARP_SHFL(lane, 5) == 5 && WARP_SHFL_DOWN(lane, 1) == min(lane + 1, 31));
  const int total = at::native::cuda_utils::WarpReduceSum(lane), most = at::native::cuda_utils::WarpReduceMax(lane);
  CHECK(lane > 0 || (total == 496 && most == 31));
  const float sum = at::native::cuda_utils::BlockReduceSum(1.f * threadIdx.x, parts);
  const float largest = at::native::cuda_utils::BlockReduceMax(-1.f - threadIdx.x, parts);
  CHECK(threadIdx.x > 0 || (sum == 2016 && largest == -1));
}

template <class T>
__global__ void updates(T* values) {
  const int thread = threadIdx.x;
  atomicAdd(values, T(1));
  gpuAtomicAddNoReturn(values + 1, T(2));
  gpuAtomicMax(values + 2, T(thread));
  gpuAtomicMin(values + 3, T(thread + 1));
  gpuAtomicMul(values + 4, T(thread < 3 ? 2 : 1));
  if (thread < 20) {
    at::native::fastAtomicAdd(values, 5 + thread % 2, 7, T(1), true);
  } else {
    at::native::fastSpecializedAtomicAdd(values, 5 + thread % 2, 7, T(1));
  }
}
