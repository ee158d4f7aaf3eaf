// Every kernel is a module of its own, and yet a file's kernels must share its __device__ variables. So the text is
// changed to reach each of them through a pointer, which the runtime sets when it loads the module.
#pragma once

#include "frontend/parsed.hpp"
#include "frontend/rewriter.hpp"

namespace jitops::frontend {

// A variable in global or constant memory whose value can change.
bool is_device_variable(const Declaration& declaration);

// The name under which such a variable keeps its own memory, while its old name becomes the pointer.
std::string storage_name(std::string_view name);

void declare_through_pointer(const Declaration& variable, Rewriter& rewriter);

// Changes the uses of those variables in a function's body. The compiler tells them from others of the same name.
void use_through_pointers(const Names& variables, Tokens body, Rewriter& rewriter);

}  // namespace jitops::frontend
