#pragma once

#include <vector>

#include "dispatch/family.hpp"

namespace jitops {

// Zeroed memory, of float32 or wider, in which a scatter adds up a four-dimensional gradient. It is the
// gradient itself where that can be.
class GradientSums {
 public:
  GradientSums(const Call& call, const Tensor& gradient);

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
