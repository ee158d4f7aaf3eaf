#include "ops/shared/gradient_sums.hpp"

#include "shared/round_sums.cuh"

namespace jitops {
namespace {

constinit Kernel round_sums{"shared/round_sums.cuh", "RoundSums"};

Tensor with_channels_innermost(Tensor tensor) {
  for (auto* numbers : {&tensor.sizes, &tensor.strides}) {
    std::rotate(numbers->begin() + 1, numbers->begin() + 2, numbers->begin() + tensor.rank);
  }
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

GradientSums::GradientSums(const Call& call, const Tensor& gradient, Start start)
    : gradient_(gradient), sums_(describe(gradient)) {
  if (sums_.data != gradient.data) sums_.data = call.workspaces(sums_.bytes())[0];
  if (start == Start::at_zero) call.backend.zero(sums_.data, sums_.bytes());
}

std::vector<Variant> GradientSums::variants() {
  std::vector<Variant> all(kFloatDtypes.size());
  std::ranges::transform(kFloatDtypes, all.begin(), [](Dtype dtype) { return round_sums(dtype); });
  return all;
}

void GradientSums::finish(const Call& call) const {
  if (sums_.data == gradient_.data) return;
  const Tensor result = sums_.is_dense(Layout::contiguous) ? gradient_ : with_channels_innermost(gradient_);
  const bool in_runs =
      result.is_dense(Layout::contiguous) && result.elements() % kernels::kRoundedRun == 0 && result.is_aligned();
  const int64_t items = result.elements() / (in_runs ? kernels::kRoundedRun : 1);
  static_assert(kernels::kMostRoundedDimensions == kMaxRank);
  const kernels::RoundSumsParams params{sums_.data, view_of<kMaxRank>(result), result.rank, in_runs};
  with_float_type(result.dtype, [&]<class T>() {
    run_loop<kernels::RoundSums<T>>(call, round_sums(result.dtype), params, items, 8);
  });
}

}  // namespace jitops
