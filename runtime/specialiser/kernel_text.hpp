// A kernel's program, read again so that the kernel's body can be changed.
#pragma once

#include <functional>

#include "frontend/parsed.hpp"
#include "jit/program.hpp"

namespace jitops::specialiser {

class KernelText {
 public:
  KernelText(const Variant& general, Machine machine);

  [[nodiscard]] const frontend::Parsed& parsed() const { return parsed_; }

  // The kernel, with its overloads and specialisations. Only the compiler knows which of them is launched.
  [[nodiscard]] std::vector<const frontend::Declaration*> kernels() const;

  // Whether it may write a static variable or a variable template. A second module would have a second copy.
  [[nodiscard]] bool keeps_state() const;

  using Edit = std::function<std::string(const frontend::Declaration& kernel, std::string_view statements)>;

  // With each kernel's statements replaced by what `edit` makes of them.
  [[nodiscard]] Program edited(const Edit& edit) const;

 private:
  Program program_;
  frontend::SourceTree tree_;
  frontend::Parsed parsed_;
};

}  // namespace jitops::specialiser
