// The options of torch::nn::functional. Those that hold vectors are templates, for the reason that JITOPS_LAZY gives.
#pragma once

#include "shims/torch/tensor.h"

namespace jitops::ext {

// One of torch::kConstant, torch::kBilinear and so on, by the name that Python gives it.
struct Mode {
  constexpr bool operator==(const Mode& other) const { return name == other.name; }

  JITOPS_LAZY [[nodiscard]] int64_t place_among(std::initializer_list<Mode> modes) const {
    const Mode* found = std::find(modes.begin(), modes.end(), *this);
    TORCH_CHECK_VALUE(found != modes.end(), "this function has no mode named ", name);
    return found - modes.begin();
  }

  std::string_view name;
};

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-macro-parentheses): the names are torch's
#define JITOPS_OPTION(Type, name, ...)         \
 public:                                       \
  JITOPS_LAZY auto& name(const Type& value) {  \
    name##_ = value;                           \
    return *this;                              \
  }                                            \
  const Type& name() const { return name##_; } \
                                               \
 private:                                      \
  Type name##_ = __VA_ARGS__

namespace torch {

inline constexpr jitops::ext::Mode kConstant{"constant"}, kReflect{"reflect"}, kReplicate{"replicate"},
    kCircular{"circular"}, kNearest{"nearest"}, kNearestExact{"nearest-exact"}, kLinear{"linear"},
    kBilinear{"bilinear"}, kBicubic{"bicubic"}, kTrilinear{"trilinear"}, kArea{"area"}, kZeros{"zeros"},
    kBorder{"border"}, kReflection{"reflection"};

// A number for each dimension, or one for them all.
template <size_t kCount, class T = int64_t>
class ExpandingArray {
 public:
  ExpandingArray(T all) { items_.fill(all); }
  ExpandingArray(std::initializer_list<T> items) : ExpandingArray(ArrayRef<T>(items)) {}
  ExpandingArray(const std::vector<T>& items) : ExpandingArray(ArrayRef<T>(items)) {}
  ExpandingArray(ArrayRef<T> items) {
    TORCH_CHECK(items.size() == kCount, "Expected ", kCount, " values, but instead got ", items.size());
    std::copy(items.begin(), items.end(), items_.begin());
  }

  operator ArrayRef<T>() const { return items_; }
  const std::array<T, kCount>& operator*() const { return items_; }
  const std::array<T, kCount>* operator->() const { return &items_; }
  size_t size() const { return kCount; }

 private:
  std::array<T, kCount> items_;
};

}  // namespace torch

namespace torch::nn::functional {

template <class Sizes>
struct PadOptionsOf {
  PadOptionsOf(Sizes pad) : pad_(std::move(pad)) {}
  JITOPS_OPTION(Sizes, pad, {});
  JITOPS_OPTION(jitops::ext::Mode, mode, kConstant);
  JITOPS_OPTION(double, value, 0);
};
using PadFuncOptions = PadOptionsOf<std::vector<int64_t>>;

struct SoftmaxFuncOptions {
  SoftmaxFuncOptions(int64_t dim) : dim_(dim) {}
  JITOPS_OPTION(int64_t, dim, 0);
  JITOPS_OPTION(std::optional<ScalarType>, dtype, std::nullopt);
};
using LogSoftmaxFuncOptions = SoftmaxFuncOptions;

struct ReLUFuncOptions {
  ReLUFuncOptions(bool inplace = false) : inplace_(inplace) {}
  JITOPS_OPTION(bool, inplace, false);
};

struct LeakyReLUFuncOptions {
  JITOPS_OPTION(double, negative_slope, 0.01);
  JITOPS_OPTION(bool, inplace, false);
};

struct ELUFuncOptions {
  JITOPS_OPTION(double, alpha, 1);
  JITOPS_OPTION(bool, inplace, false);
};

struct GELUFuncOptions {
  JITOPS_OPTION(std::string, approximate, "none");
};

struct SoftplusFuncOptions {
  JITOPS_OPTION(double, beta, 1);
  JITOPS_OPTION(double, threshold, 20);
};

struct DropoutFuncOptions {
  JITOPS_OPTION(double, p, 0.5);
  JITOPS_OPTION(bool, training, true);
  JITOPS_OPTION(bool, inplace, false);
};

struct NormalizeFuncOptions {
  JITOPS_OPTION(double, p, 2);
  JITOPS_OPTION(int64_t, dim, 1);
  JITOPS_OPTION(double, eps, 1e-12);
};

struct GridSampleFuncOptions {
  JITOPS_OPTION(jitops::ext::Mode, mode, kBilinear);
  JITOPS_OPTION(jitops::ext::Mode, padding_mode, kZeros);
  JITOPS_OPTION(std::optional<bool>, align_corners, std::nullopt);
};

template <class Sizes, class Factors>
struct InterpolateOptionsOf {
  JITOPS_OPTION(std::optional<Sizes>, size, std::nullopt);
  JITOPS_OPTION(std::optional<Factors>, scale_factor, std::nullopt);
  JITOPS_OPTION(jitops::ext::Mode, mode, kNearest);
  JITOPS_OPTION(std::optional<bool>, align_corners, std::nullopt);
  JITOPS_OPTION(std::optional<bool>, recompute_scale_factor, std::nullopt);
  JITOPS_OPTION(bool, antialias, false);
};
using InterpolateFuncOptions = InterpolateOptionsOf<std::vector<int64_t>, std::vector<double>>;

template <size_t kRank>
struct ConvFuncOptions {
  JITOPS_OPTION(Tensor, bias, {});
  JITOPS_OPTION(ExpandingArray<kRank>, stride, 1);
  JITOPS_OPTION(ExpandingArray<kRank>, padding, 0);
  JITOPS_OPTION(ExpandingArray<kRank>, dilation, 1);
  JITOPS_OPTION(int64_t, groups, 1);
};
using Conv1dFuncOptions = ConvFuncOptions<1>;
using Conv2dFuncOptions = ConvFuncOptions<2>;
using Conv3dFuncOptions = ConvFuncOptions<3>;

template <size_t kRank>
struct MaxPoolFuncOptions {
  MaxPoolFuncOptions(ExpandingArray<kRank> size) : kernel_size_(size), stride_(size) {}
  JITOPS_OPTION(ExpandingArray<kRank>, kernel_size, 1);
  JITOPS_OPTION(ExpandingArray<kRank>, stride, 1);
  JITOPS_OPTION(ExpandingArray<kRank>, padding, 0);
  JITOPS_OPTION(ExpandingArray<kRank>, dilation, 1);
  JITOPS_OPTION(bool, ceil_mode, false);
};
using MaxPool1dFuncOptions = MaxPoolFuncOptions<1>;
using MaxPool2dFuncOptions = MaxPoolFuncOptions<2>;
using MaxPool3dFuncOptions = MaxPoolFuncOptions<3>;

template <size_t kRank>
struct AvgPoolFuncOptions {
  AvgPoolFuncOptions(ExpandingArray<kRank> size) : kernel_size_(size), stride_(size) {}
  JITOPS_OPTION(ExpandingArray<kRank>, kernel_size, 1);
  JITOPS_OPTION(ExpandingArray<kRank>, stride, 1);
  JITOPS_OPTION(ExpandingArray<kRank>, padding, 0);
  JITOPS_OPTION(bool, ceil_mode, false);
  JITOPS_OPTION(bool, count_include_pad, true);
};
using AvgPool1dFuncOptions = AvgPoolFuncOptions<1>;
using AvgPool2dFuncOptions = AvgPoolFuncOptions<2>;
using AvgPool3dFuncOptions = AvgPoolFuncOptions<3>;

template <class Pair>
struct UnfoldOptionsOf {
  UnfoldOptionsOf(Pair size) : kernel_size_(size) {}
  JITOPS_OPTION(Pair, kernel_size, 1);
  JITOPS_OPTION(Pair, dilation, 1);
  JITOPS_OPTION(Pair, padding, 0);
  JITOPS_OPTION(Pair, stride, 1);
};
using UnfoldFuncOptions = UnfoldOptionsOf<ExpandingArray<2>>;

template <class Pair>
struct FoldOptionsOf {
  FoldOptionsOf(Pair output_size, Pair kernel_size) : output_size_(output_size), kernel_size_(kernel_size) {}
  JITOPS_OPTION(Pair, output_size, 1);
  JITOPS_OPTION(Pair, kernel_size, 1);
  JITOPS_OPTION(Pair, dilation, 1);
  JITOPS_OPTION(Pair, padding, 0);
  JITOPS_OPTION(Pair, stride, 1);
};
using FoldFuncOptions = FoldOptionsOf<ExpandingArray<2>>;

}  // namespace torch::nn::functional
#undef JITOPS_OPTION
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-macro-parentheses)
