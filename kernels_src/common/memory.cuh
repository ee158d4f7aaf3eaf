// Wide loads and stores, and atomic addition.
#pragma once

#include "common/floats.cuh"

namespace jitops::kernels {

// Neighbouring elements that move as one aligned access of at most 16 bytes.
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

// For results that this kernel will not read: they leave the cache first, and so spare its inputs.
template <class T, int kCount>
void store_streaming(T* destination, const Vector<Wide<T>, kCount>& wide) {
#ifdef __CUDA_ARCH__
  constexpr int kBytes = sizeof(T) * kCount;
  using Word = Choose<kBytes == 16, uint4, Choose<kBytes == 8, uint2, Choose<kBytes == 4, uint32, uint16>>>;
  __stcs(reinterpret_cast<Word*>(destination), bit_cast<Word>(pack<T>(wide)));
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

}  // namespace jitops::kernels
