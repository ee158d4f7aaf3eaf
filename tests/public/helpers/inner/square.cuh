#pragma once

template <class T>
__device__ T square(T value) {
  return value * value;
}
