#include "authoring/launch_limits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace jitops::authoring {

bool is_small(const Tensor& tensor) {
  double span = 0;
  for (int dimension = 0; dimension < tensor.rank; ++dimension) {
    span += static_cast<double>(tensor.sizes[dimension]) *
            std::max(std::abs(static_cast<double>(tensor.strides[dimension])), 1.0);
  }
  return span < std::numeric_limits<int32_t>::max();
}

}  // namespace jitops::authoring
