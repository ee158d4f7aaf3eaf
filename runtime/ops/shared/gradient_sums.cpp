#include "ops/shared/gradient_sums.hpp"

#include "shared/round_sums.cuh"

namespace jitops {
namespace {

constinit Kernel round_sums{"shared/round_sums.cuh", "RoundSums"};

Tensor with_channels_innermost(Tensor tensor) {
  std::rotate(tensor.sizes.begin() + 1, tensor.sizes.begin() + 2, tensor.sizes.begin() + 4);
  std::rotate(tensor.strides.begin() + 1, tensor.strides.begin() + 2, tensor.strides.begin() + 4);
  return tensor;
}

}  // namespace

Tensor GradientSums::describe(const Tensor& gradient) {
  const Layout layout = gradient.is_dense(Layout::channels_last) ? Layout::channels_last : Layout::contiguous;
  Tensor sums = gradient;
  sums.dtype = widened(gradient.dtype);
  if (sums.bytes() > 0 && (sums.dtype != gradient.dtype || !gradient.is_dense(layout))) {
    sums.lay_out(layout);
    sums.data = nullptr;
  }
  return sums;
}

GradientSums::GradientSums(const Call& call, const Tensor& gradient) : gradient_(gradient), sums_(describe(gradient)) {
  if (sums_.data != gradient.data) sums_.data = call.workspaces(sums_.bytes())[0];
  call.backend.zero(sums_.data, sums_.bytes());
}

std::vector<Variant> GradientSums::variants() {
  std::vector<Variant> all(kFloatDtypes.size());
  std::ranges::transform(kFloatDtypes, all.begin(), [](Dtype dtype) { return round_sums(dtype); });
  return all;
}

void GradientSums::finish(const Call& call) const {
  if (sums_.data == gradient_.data) return;
  const Tensor result = sums_.is_dense(Layout::contiguous) ? gradient_ : with_channels_innermost(gradient_);
  const bool in_runs = result.is_dense(Layout::contiguous) && result.elements() % kernels::kRoundedRun == 0 &&
                       reinterpret_cast<uintptr_t>(result.data) % kVectorBytes == 0;
  const int64_t items = result.elements() / (in_runs ? kernels::kRoundedRun : 1);
  with_float_type(result.dtype, [&]<class T>() {
    run_loop<kernels::RoundSums<T>>(call, round_sums(result.dtype), {sums_.data, view_of<4>(result), in_runs}, items,
                                    8);
  });
}

}  // namespace jitops
