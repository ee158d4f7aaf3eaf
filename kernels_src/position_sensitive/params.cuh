// What the host tells planes.cuh.
#pragma once

#include "common/divisor.cuh"
#include "shared/pooling/loops.cuh"

namespace jitops::kernels::pooling {

inline constexpr int kOwnPlaneThreads = 256;
inline constexpr int kListedRois = 1024;

// In the backward pass, `map` is the gradient itself.
template <class Params>
struct WithWidth : Params {
  Divisor width;  // of the map
};

}  // namespace jitops::kernels::pooling
