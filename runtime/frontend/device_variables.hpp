// Every kernel is a module of its own, and yet a file's kernels must share its __device__ variables. So the text is
// changed to reach each of them through a pointer, which the runtime sets when it loads the module.
#pragma once

#include "frontend/parsed.hpp"
#include "frontend/rewriter.hpp"

namespace jitops::frontend {

// The variables in global or constant memory that it declares.
std::span<const Token* const> variables_on_device(const Declaration& declaration);

// Whether it declares any such variable whose value can change.
bool is_device_variable(const Declaration& declaration);

// Whether it only announces a variable that is defined elsewhere.
bool is_extern(const Declaration& declaration);

// From the = or { of its first variable to its end; empty if there is none.
Tokens initialiser_of(const Declaration& declaration);

// The name under which such a variable keeps its own memory, while its old name becomes the pointer.
std::string storage_name(std::string_view name);

// `defined` has the qualified names whose pointers exist, since an extern declaration may come first.
void declare_through_pointer(const Declaration& variable, std::unordered_set<std::string>& defined, Rewriter& rewriter);

// Changes the uses of those variables in a function's body. The compiler tells them from others of the same name.
void use_through_pointers(const Names& variables, Tokens body, Rewriter& rewriter);

// The same, for a whole declaration but for its member functions.
void use_through_pointers(const Names& variables, const Declaration& declaration, const Brackets& brackets,
                          Rewriter& rewriter);

}  // namespace jitops::frontend
