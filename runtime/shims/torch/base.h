// The namespaces, and what every other torch shim is written with.
#pragma once

#include "shims/torch/standard_headers.h"

// These are shared with device code, so they include no standard header themselves.
#include "shims/accessors.h"
#include "shims/arrays.h"
#include "shims/core/call.h"
#include "shims/half.h"
#include "shims/macros.h"
#include "shims/numerics.h"
#include "shims/torch/attributes.h"

// A compiler instantiates whatever an inline function uses at the end of every file, even if the function came from a
// precompiled header and is never called. A template costs nothing until it is called.
#define JITOPS_LAZY template <int = 0>

// Declares `callee`, the operator or service of that name, and `pass`, which makes its arguments.
#define JITOPS_CALLEE(name)  \
  using ::jitops::ext::pass; \
  static ::jitops::ext::Function callee(name)

namespace c10 {}

namespace at {
using namespace c10;
class Tensor;
namespace native {
using namespace at;
}
}  // namespace at

namespace torch {
using namespace at;
namespace autograd {}
namespace jit {}
}  // namespace torch

namespace caffe2 {
using namespace c10;
}
