// From the runtime's tensors and dtypes to the views and types that kernels take.
#pragma once

#include <algorithm>
#include <type_traits>

#include "common/loop.cuh"
#include "common/view.cuh"
#include "dispatch/call.hpp"

namespace jitops {

template <int kRank>
kernels::View<kRank> view_of(const Tensor& tensor) {
  kernels::View<kRank> view{.data = tensor.data};
  std::copy_n(tensor.sizes.begin(), kRank, view.size);
  std::copy_n(tensor.strides.begin(), kRank, view.stride);
  return view;
}

template <int kRank>
kernels::AnyFloatView<kRank> any_float_view_of(const Tensor& tensor) {
  static_assert(static_cast<int>(kernels::FloatType::bfloat16) == static_cast<int>(Dtype::bfloat16) &&
                static_cast<int>(kernels::FloatType::float64) == static_cast<int>(Dtype::float64));
  return {view_of<kRank>(tensor), static_cast<kernels::FloatType>(tensor.dtype)};
}

// Has no data if the tensor is absent.
template <int kRank>
kernels::AnyFloatView<kRank> any_float_view_of(const Tensor* tensor) {
  return tensor != nullptr ? any_float_view_of<kRank>(*tensor) : kernels::AnyFloatView<kRank>{};
}

// Calls visit.operator()<T>() with the kernels' type for a float dtype.
template <class Visit>
auto with_float_type(Dtype dtype, const Visit& visit) {
  if (dtype == Dtype::float16) return visit.template operator()<kernels::Half>();
  if (dtype == Dtype::bfloat16) return visit.template operator()<kernels::BFloat16>();
  if (dtype == Dtype::float32) return visit.template operator()<float>();
  return visit.template operator()<double>();
}

// The type of a kernel's values, and the one for its coordinates, which is at least as wide.
struct Precision {
  Dtype values;
  Dtype coordinates;

  static Precision of(const Tensor& values, const Tensor& coordinates) {
    return {values.dtype, std::max(widened(values.dtype), widened(coordinates.dtype))};
  }

  // Calls visit.operator()<T, Real>().
  template <class Visit>
  auto with_types(const Visit& visit) const {
    return with_float_type(values, [&]<class T>() {
      if (coordinates == Dtype::float64) return visit.template operator()<T, double>();
      return visit.template operator()<T, kernels::Wide<T>>();
    });
  }
};

// Runs a generic kernel. `variant` must name Body, which is the same code compiled for the CPU.
template <class Body>
void run_loop(const Call& call, const Variant& variant, const typename Body::Params& params, int64_t items,
              int64_t item_cost) {
  using Params = kernels::LoopParams<typename Body::Params>;
  const HostLoop on_host = [](const void* untyped, int64_t first, int64_t last) {
    // A copy, which the compiler can see that the kernel's stores leave alone.
    const typename Body::Params body = static_cast<const Params*>(untyped)->body;
    for (int64_t index = first; index < last; ++index) Body::item(body, index);
  };
  const Params loop{params, items};
  call.backend.run({variant, on_host, items, item_cost}, &loop);
}

// The same for a Body<T, Real>.
template <template <class, class> class Body, class Params>
void run_loop(const Call& call, Kernel& kernel, Precision precision, const Params& params, int64_t items,
              int64_t item_cost) {
  precision.with_types([&]<class T, class Real>() {
    run_loop<Body<T, Real>>(call, kernel(precision.values, precision.coordinates), params, items, item_cost);
  });
}

}  // namespace jitops
