#pragma once

#include <vector>

#include "dispatch/family.hpp"

namespace jitops {

// Memory, of float32 or wider, in which a scatter adds up a gradient. It is the gradient itself where that can be.
class GradientSums {
 public:
  enum class Start : uint8_t { at_zero, unset };  // the latter if a kernel writes every sum before any adds to it

  GradientSums(const Call& call, const Tensor& gradient, Start start = Start::at_zero);

  // What tensor() will be, but with no data if that is a workspace.
  static Tensor describe(const Tensor& gradient);

  [[nodiscard]] const Tensor& tensor() const { return sums_; }

  // Rounds the sums, once, into the gradient.
  void finish(const Call& call) const;

  // Which of these a call needs depends on the strides of a caller's own output, which no plan can know.
  static std::vector<Variant> variants();

 private:
  Tensor gradient_;
  Tensor sums_;
};

}  // namespace jitops
