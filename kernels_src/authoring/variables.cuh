// A __device__ variable that several modules share, as runtime/frontend/device_variables.hpp describes.
#pragma once

namespace jitops::kernels {

template <class T>
struct Shared {
  T* address;
};

template <class T>
T& referent(Shared<T>& variable) {
  T* const address = variable.address;
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(const_cast<const void*>(static_cast<const volatile void*>(address))));
#endif
  return *address;
}

// A local variable of the same name.
template <class T>
constexpr T&& referent(T&& other) {
  return static_cast<T&&>(other);
}

template <class T>
struct Unshared {
  using Type = T;
};
template <class T>
struct Unshared<Shared<T>> : Unshared<T> {};

// What decltype would have said of the variable.
template <class T>
using Declared = typename Unshared<T>::Type;

}  // namespace jitops::kernels
