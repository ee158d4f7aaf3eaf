// What most kernels that name torch use of it: its halves, accessors and number types.
#pragma once

#include "authoring/parameters.cuh"
#include "shims/accessors.h"
#include "shims/float16_memory.cuh"
#include "shims/half.h"
#include "shims/numerics.h"

// NOLINTBEGIN(*-identifier-naming, *-unused-using-decls): the names are torch's
namespace c10::cuda::compat {
using ::abs, ::ceil, ::copysign, ::exp, ::floor, ::log, ::log1p, ::max, ::min, ::normcdf, ::pow, ::rsqrt, ::sincos,
    ::sqrt, ::tan, ::tanh;
}

namespace at {
using namespace c10;
namespace native {}
namespace cuda {
using namespace c10::cuda;
namespace detail {}
}  // namespace cuda
}  // namespace at

namespace torch {
using namespace at;
}
// NOLINTEND(*-identifier-naming, *-unused-using-decls)

namespace jitops::kernels {
template <class T, size_t kRank, template <class> class Traits, class Index>
inline constexpr ParameterCode kCodeOf<at::GenericPackedTensorAccessor<T, kRank, Traits, Index>> = {
    sizeof(Index) == 4 ? ParameterCode::accessor32 : ParameterCode::accessor64, kCodeOf<T>.number, kCodeOf<T>.bytes,
    kRank};
}  // namespace jitops::kernels
