// grid_sample, and its first and second derivatives.
#pragma once

#include "jitops/torch/arguments.hpp"
#include "jitops/torch/autograd.hpp"

namespace jitops {
namespace detail {

// With `along`, each pass is replaced by its derivative as the grid moves in that direction.
struct Sampler {
  static constexpr int64_t kBicubic = 2;

  int64_t mode;
  int64_t padding_mode;
  bool align_corners;

  // All that a backward pass needs of an input, unless the grid wants a gradient.
  struct Map {
    explicit Map(const at::Tensor& input)
        : height(input.size(2)), width(input.size(3)), channels_last(is_channels_last(input)) {}

    int64_t height;
    int64_t width;
    bool channels_last;
  };

  [[nodiscard]] at::Tensor sample(const at::Tensor& input, const at::Tensor& grid, bool channels_last,
                                  const at::Tensor& along = {}) const {
    const Arguments arguments{input, grid, mode, padding_mode, align_corners, channels_last, along};
    return differentiable("grid_sample", arguments, [&]() -> Derivative {
      if (along.defined()) return third_derivative();
      const auto compute = [*this, map = Map(input)](const Backward& pass) {
        return spread(pass.grads[0], pass.saved[0], pass.saved[1], map, pass.wanted[0], pass.wanted[1]);
      };
      return {{grid, grid.requires_grad() ? input : at::Tensor()}, compute};
    })[0];
  }

 private:
  // The gradients of the input and the grid.
  [[nodiscard]] Tensors spread(const at::Tensor& grad, const at::Tensor& grid, const at::Tensor& input, Map map,
                               bool wants_input, bool wants_grid, const at::Tensor& along = {}) const {
    const Arguments arguments{grad,       grid, input,        map.height,    map.width,         wants_input,
                              wants_grid, mode, padding_mode, align_corners, map.channels_last, along};
    return differentiable("grid_sample_backward", arguments, [&]() -> Derivative {
      if (along.defined()) return third_derivative();
      if (mode == kBicubic) {
        return refusal("grid_sample", "bicubic sampling has no second derivative here; use mode='bilinear'");
      }
      return {{grad, grid, input}, [*this, wants_input, wants_grid](const Backward& pass) {
                return second_derivative(pass, wants_input, wants_grid);
              }};
    });
  }

  // Each gradient is linear in `grad`, so its derivatives are those of a sampling. For the input's, that is a sampling
  // of its own gradient. For the grid's, it is the derivative of the input's sampling along its own gradient.
  [[nodiscard]] Tensors second_derivative(const Backward& pass, bool gave_input, bool gave_grid) const {
    enum Place : uint8_t { kGrad, kGrid, kInput };
    const at::Tensor& grad = pass.saved[kGrad];
    const at::Tensor& grid = pass.saved[kGrid];
    Tensors sums(3);
    const auto add = [&](Place place, const at::Tensor& term) {
      sums[place] = sums[place].defined() ? sums[place].add(term) : term;
    };
    const auto add_sampling = [&](const at::Tensor& source, const at::Tensor& along, bool wants_source) {
      if (pass.wanted[kGrad]) add(kGrad, sample(source, grid, is_channels_last(grad), along));
      if (!wants_source && !pass.wanted[kGrid]) return;
      const Tensors terms = spread(grad, grid, source, Map(source), wants_source, pass.wanted[kGrid], along);
      if (wants_source) add(kInput, terms[0]);
      if (pass.wanted[kGrid]) add(kGrid, terms[1]);
    };
    if (gave_input) add_sampling(pass.grads[0], {}, false);
    if (gave_grid) add_sampling(pass.saved[kInput], pass.grads[1], pass.wanted[kInput]);
    return sums;
  }

  static Derivative third_derivative() {
    return refusal("grid_sample", "derivatives beyond the second are not supported");
  }
};

}  // namespace detail

inline at::Tensor grid_sample(const at::Tensor& input, const at::Tensor& grid, std::string_view mode = "bilinear",
                              std::string_view padding_mode = "zeros", bool align_corners = false,
                              bool channels_last = false) {
  const detail::Sampler sampler{
      detail::choice("grid_sample", "mode", mode, {"bilinear", "nearest", "bicubic"}),
      detail::choice("grid_sample", "padding_mode", padding_mode, {"zeros", "border", "reflection"}), align_corners};
  return sampler.sample(input, grid, channels_last);
}

}  // namespace jitops
