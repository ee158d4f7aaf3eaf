// Wide loads and stores, and atomic addition.
#pragma once

#include "common/floats.cuh"

namespace jitops::kernels {

// Neighbouring elements that move in aligned accesses of up to 16 bytes.
template <class T, int kCount>
struct alignas(sizeof(T) * kCount > 16 ? 16 : sizeof(T) * kCount) Vector {
  T item[kCount];

  T& operator[](int index) { return item[index]; }
  const T& operator[](int index) const { return item[index]; }
};

// The same bytes as 32-bit words. Left as 16-bit items, a vector would be moved piece by piece.
template <class T, int kCount>
using Packed = Choose<(sizeof(T) * kCount >= 4), Vector<uint32, larger<int>(sizeof(T) * kCount / 4, 1)>, uint16>;

template <int kCount, class T>
Packed<T, kCount> load_packed(const T* source) {
  return *reinterpret_cast<const Packed<T, kCount>*>(source);
}

template <class T, int kCount>
Vector<Wide<T>, kCount> unpack(const Packed<T, kCount>& packed) {
  const auto stored = bit_cast<Vector<T, kCount>>(packed);
  Vector<Wide<T>, kCount> wide;
#pragma unroll
  for (int index = 0; index < kCount; ++index) wide[index] = widen(stored[index]);
  return wide;
}

template <class T, int kCount>
Packed<T, kCount> pack(const Vector<Wide<T>, kCount>& wide) {
  Vector<T, kCount> stored;
#pragma unroll
  for (int index = 0; index < kCount; ++index) stored[index] = narrow<T>(wide[index]);
  return bit_cast<Packed<T, kCount>>(stored);
}

template <class T, int kCount>
void store_vector(T* destination, const Vector<Wide<T>, kCount>& wide) {
  *reinterpret_cast<Packed<T, kCount>*>(destination) = pack<T>(wide);
}

#ifdef __CUDA_ARCH__
template <int kBytes>
using Bytes = Choose<kBytes == 16, uint4, Choose<kBytes == 8, uint2, Choose<kBytes == 4, uint32, uint16>>>;
#endif

// For inputs that are read once: they leave the cache first.
template <int kCount, class T>
Packed<T, kCount> load_streaming(const T* source) {
#ifdef __CUDA_ARCH__
  return bit_cast<Packed<T, kCount>>(__ldcs(reinterpret_cast<const Bytes<sizeof(T) * kCount>*>(source)));
#else
  return load_packed<kCount>(source);
#endif
}

// For results that this kernel will not read: they leave the cache first, and so spare its inputs.
template <class T, int kCount>
void store_streaming(T* destination, const Vector<Wide<T>, kCount>& wide) {
#ifdef __CUDA_ARCH__
  using Whole = Bytes<sizeof(T) * kCount>;
  __stcs(reinterpret_cast<Whole*>(destination), bit_cast<Whole>(pack<T>(wide)));
#else
  store_vector(destination, wide);
#endif
}

template <class T>
void store_streaming(T* destination, Wide<T> value) {
  store_streaming(destination, Vector<Wide<T>, 1>{value});
}

template <class Real, int kCount>
void add_scaled(Vector<Real, kCount>& sum, Real weight, const Vector<Real, kCount>& value) {
#pragma unroll
  for (int index = 0; index < kCount; ++index) sum[index] = multiply_add(weight, value[index], sum[index]);
}

template <class Real, int kCount>
Real dot(const Vector<Real, kCount>& left, const Vector<Real, kCount>& right) {
  Real sum = left[0] * right[0];
#pragma unroll
  for (int index = 1; index < kCount; ++index) sum = multiply_add(left[index], right[index], sum);
  return sum;
}

template <class Real>
void atomic_add(Real* address, Real value) {
#if defined(__CUDA_ARCH__) || defined(JITOPS_EMULATOR)
  atomicAdd(address, value);
#else
  Real seen;
  Real sum;
  __atomic_load(address, &seen, __ATOMIC_RELAXED);
  do {
    sum = seen + value;
  } while (!__atomic_compare_exchange(address, &seen, &sum, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
#endif
}

// Floats that one atomic request can carry.
inline constexpr int kQuad = 4;

// Adds each element atomically, to aligned global memory. It is one request from sm_90 and NVRTC 12.1.
inline void atomic_add_quad(float* address, const Vector<float, kQuad>& amounts) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && (__CUDACC_VER_MAJOR__ > 12 || __CUDACC_VER_MINOR__ >= 1)
  asm volatile("red.global.add.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(__cvta_generic_to_global(address)),
               "f"(amounts[0]), "f"(amounts[1]), "f"(amounts[2]), "f"(amounts[3]));
#else
  auto& sums = *reinterpret_cast<Vector<float, kQuad>*>(address);
#pragma unroll
  for (int index = 0; index < kQuad; ++index) {
    if (amounts[index] != 0) atomic_add(&sums[index], amounts[index]);
  }
#endif
}

// Hides how a pointer to global memory came about, or the compiler would repeat that sum for every address.
template <class T>
T* settled(T* pointer) {
#ifdef __CUDA_ARCH__
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

}  // namespace jitops::kernels
