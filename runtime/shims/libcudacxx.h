// What the headers of cuda/std give to host code, where the standard library serves.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <tuple>
#include <type_traits>
#include <utility>

#include "shims/cuda.h"

namespace cuda {
namespace std = ::std;  // NOLINT(*-unused-alias-decls)
}
