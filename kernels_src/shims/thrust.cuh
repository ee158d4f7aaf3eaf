// The parts of Thrust that kernels use. Its algorithms are for host code.
#pragma once

#include "shims/functional.cuh"
#include "shims/host_library.cuh"
#include "shims/tuple.cuh"
// The host has the real standard library in place of those.
#include "shims/thrust_iterators.h"
#include "shims/thrust_values.h"
