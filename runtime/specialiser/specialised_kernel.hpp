// A kernel that has been compiled for some fixed integers.
#pragma once

#include "specialiser/derived_kernel.hpp"
#include "specialiser/slot.hpp"

namespace jitops::specialiser {

class SpecialisedKernel {
 public:
  // Compiles it, or finds it in the cache. Throws an error if that fails, or if it is worse than the general kernel.
  SpecialisedKernel(cuda::GpuBackend& backend, const Variant& general, Assumptions assumptions, const Grid& usual);

  [[nodiscard]] bool suits(const Launch& launch) const;
  [[nodiscard]] const Variant& variant() const { return kernel_.variant(); }

 private:
  Assumptions assumptions_;
  DerivedKernel kernel_;
  int most_threads_ = 0;
};

}  // namespace jitops::specialiser
