// What the two kinds of user's kernel share: the program around their text, and the limits of a launch.
#pragma once

#include <array>

#include "authoring/source_tree.hpp"
#include "core/tensor.hpp"
#include "jit/backend.hpp"

namespace jitops::authoring {

// The selected files, and a source that so far includes only the stand-in headers that they need. Throws an
// `unavailable` error for the emulator if it could not run them faithfully.
Program begin_program(SourceTree::Selection selection, Dialect dialect);

// Throws a value error unless any GPU could launch this.
Grid checked_grid(const std::array<int64_t, 3>& blocks, const std::array<int64_t, 3>& threads, int64_t shared_bytes);

// Whether offsets within the tensor fit in 32 bits.
bool is_small(const Tensor& tensor);

}  // namespace jitops::authoring
