#include "offset.h"

namespace ops {
template <class T, int kFactor>
__global__ void fill(T* out) {
  out[0] = OFFSET + SQUARE(kFactor);
  out[1] = sizeof(Wide);
}
}  // namespace ops
