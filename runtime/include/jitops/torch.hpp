// The operators on libtorch's tensors, with the names, defaults and derivatives that they have in Python.
//
// This adapter is compiled with the caller's flags and libtorch, and reaches libjitops.so only through C. It needs
// C++17 and libtorch 2.4, and no CUDA header. Include this file, not its parts; `jitops::detail` is private.
#pragma once

#include "jitops/torch/ops.hpp"  // generated: it includes each file of torch/ops
#include "jitops/torch/torchvision.hpp"
