// A kernel whose program is a changed copy of another's.
#pragma once

#include "core/text.hpp"
#include "cuda/backend.hpp"
#include "specialiser/kernel_text.hpp"

namespace jitops::specialiser {

class DerivedKernel final : public Author {
 public:
  using Derive = std::function<Program(const KernelText&)>;

  // `how` tells it from the general kernel in the log.
  DerivedKernel(const Variant& general, std::string_view how, Derive derive)
      : general_(general), name_(concat(general.name(), " ", how)), derive_(std::move(derive)), kernel_(*this, name_) {}

  [[nodiscard]] Program write(const Constants& /*constants*/, Machine machine) const override {
    Program program = derive_(KernelText(general_, machine));
    program.is_optional = true;
    return program;
  }
  [[nodiscard]] bool depends_on_arch() const override { return general_.kernel->author()->depends_on_arch(); }
  [[nodiscard]] const Variant& variant() const { return variant_; }

 private:
  Variant general_;
  std::string name_;
  Derive derive_;
  Kernel kernel_;
  Variant variant_ = kernel_();
};

}  // namespace jitops::specialiser
