// TensorInfo in kernels. As a loaded kernel's parameter it takes a tensor.
#pragma once

#include "authoring/parameters.cuh"
#include "shims/tensor_info.h"

namespace jitops::kernels {

template <class Index>
inline constexpr ParameterCode::Kind kTensorInfoKind = sizeof(Index) == 4   ? ParameterCode::tensor_info32
                                                       : sizeof(Index) == 8 ? ParameterCode::tensor_info64
                                                                            : ParameterCode::unsupported;

template <class T, class Index>
inline constexpr ParameterCode kCodeOf<at::cuda::detail::TensorInfo<T, Index>> = {
    kTensorInfoKind<Index>, kCodeOf<T>.number, kCodeOf<T>.bytes, kCodeOf<Index>.number};

template <class T, class Index>
inline constexpr bool kPointsToConst<at::cuda::detail::TensorInfo<const T, Index>> = true;

}  // namespace jitops::kernels
