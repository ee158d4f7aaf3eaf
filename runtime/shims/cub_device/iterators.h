// CUB's iterators, which are Thrust's under other names.
#pragma once

#include "shims/thrust/references.h"

// NOLINTBEGIN(*-identifier-naming): the names are CUB's
namespace cub {

template <class T, class Offset = int64_t>
using CountingInputIterator = thrust::counting_iterator<T>;
template <class T, class Offset = int64_t>
using ConstantInputIterator = thrust::constant_iterator<T>;
template <class T, class Function, class In, class Offset = int64_t>
using TransformInputIterator = thrust::transform_iterator<Function, In, T>;
template <class Offset = int64_t>
using DiscardOutputIterator = thrust::discard_iterator<>;

}  // namespace cub
// NOLINTEND(*-identifier-naming)
