// What NVIDIA's curand_kernel.h needs in order to compile for the emulator, in place of the headers that it includes.
// It takes the branches that are written for the host, which give a GPU's numbers with no PTX.
#pragma once

#include "shims/rare_maths.cuh"
#include "shims/type_traits.cuh"

// NOLINTBEGIN(*-identifier-naming, *-reserved-identifier): the names are NVIDIA's
#define HOST_HAVE_ERFCINVF
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END
#define _NV_BLOCK_EXPAND(...) {__VA_ARGS__}
#define NV_IF_TARGET(target, ...)
#define NV_IF_ELSE_TARGET(target, first, second) {JITOPS_BRANCH_##target(first, second)}
#define JITOPS_BRANCH_NV_IS_HOST(first, second) first
#define JITOPS_BRANCH_NV_IS_DEVICE(first, second) second
#define JITOPS_BRANCH_NV_PROVIDES_SM_35(first, second) second

enum libraryPropertyType : int;
// NOLINTEND(*-identifier-naming, *-reserved-identifier)
