// Comes between NVIDIA's headers and the shims, and undoes before.cuh.
#pragma once

#ifdef __CUDA_ARCH__
// A libcu++ that has no header for structured bindings declares std::tuple_size and std::tuple_element in these.
#if __has_include(<cuda/std/__tuple_dir/tuple_size.h>) && !__has_include(<cuda/std/__tuple_dir/structured_bindings.h>)
#include <cuda/std/__tuple_dir/tuple_element.h>
#include <cuda/std/__tuple_dir/tuple_size.h>
#define JITOPS_HAS_TUPLE_TRAITS
#endif

#undef int64_t
#undef uint64_t
#undef intptr_t
#undef uintptr_t
#undef intmax_t
#undef uintmax_t
#undef int_fast16_t
#undef int_fast32_t
#undef int_fast64_t
#undef int_least64_t
#undef uint_fast16_t
#undef uint_fast32_t
#undef uint_fast64_t
#undef uint_least64_t

// NOLINTBEGIN(*-identifier-naming): the names are libcu++'s
namespace cuda::std {
using int64_t = long;
using uint64_t = unsigned long;
using intptr_t = long;
using uintptr_t = unsigned long;
}  // namespace cuda::std
// NOLINTEND(*-identifier-naming)
#endif
