// The host side of torch, ATen and c10, in the spellings of every release since 0.4. This header is precompiled, and
// every header of torch's leads to it.
#ifndef JITOPS_SHIMS_TORCH_H
#define JITOPS_SHIMS_TORCH_H

#define JITOPS_HOST 1

// The look-alike makes way; see python/real_pybind11.h.
#ifdef JITOPS_REAL_PYBIND11
#define pybind11 jitops_pybind11  // NOLINT(*-identifier-naming)
#endif

// clang-format off
#include "shims/torch/tensor_methods.h"
#include "shims/torch/factories.h"
#include "shims/torch/literals.h"
#include "shims/torch/generated/functions.h"
#include "shims/torch/operators.h"
#include "shims/torch/legacy_functions.h"
#include "shims/torch/dispatch.h"
#include "shims/torch/logging.h"
#include "shims/torch/tensor_checks.h"
#include "shims/torch/tensor_utilities.h"
#include "shims/torch/flatten.h"
#include "shims/torch/context.h"
#include "shims/cuda/torch_cuda.h"
#include "shims/torch/parallel.h"
#include "shims/torch/vectorized_loops.h"
#include "shims/torch/functional.h"
#include "shims/python/classes.h"
#include "shims/torch/library.h"
#include "shims/torch/stable.h"
#include "shims/torch/python.h"
#include "shims/torch/numpy.h"
#include "shims/torch/dict.h"
#include "shims/torch/autograd.h"
#include "shims/torch/instances.h"
// clang-format on

#endif
