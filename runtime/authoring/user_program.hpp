// The program around the text of either kind of user's kernel.
#pragma once

#include "authoring/source_tree.hpp"

namespace jitops::authoring {

// The selected files, and a source that so far includes only the stand-in headers that they need. Throws an
// `unavailable` error for the emulator if it could not run them faithfully.
Program begin_program(SourceTree::Selection selection, Dialect dialect);

}  // namespace jitops::authoring
