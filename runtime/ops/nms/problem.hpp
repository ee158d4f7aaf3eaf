#pragma once

#include "dispatch/family.hpp"
#include "nms/params.cuh"

namespace jitops::ops::nms {

using namespace kernels::nms;

struct Problem {
  const Tensor& boxes;
  const Tensor& scores;
  const Tensor* labels;
  Rule rule;
  kernels::View<1> keep;
  bool may_wait = true;  // for the GPU; if so, `keep` has room for every box

  [[nodiscard]] int count() const { return static_cast<int>(boxes.sizes[0]); }
  [[nodiscard]] bool is_rotated() const { return boxes.sizes[1] == 5; }

  // Calls visit.operator()<Box>().
  template <class Visit>
  [[nodiscard]] auto with_box_type(const Visit& visit) const {
    const auto in = [&]<class Real>(Real) {
      return is_rotated() ? visit.template operator()<Rotated<Real>>() : visit.template operator()<Upright<Real>>();
    };
    return boxes.dtype == Dtype::float64 ? in(double{}) : in(float{});
  }
};

// Returns the number of boxes kept.
int64_t suppress_on_cpu(const Problem& problem);

// Returns where on the GPU that number will be.
const int64_t* suppress_on_gpu(const Call& call, const Problem& problem);

}  // namespace jitops::ops::nms
