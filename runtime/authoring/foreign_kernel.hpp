// A __global__ function of a loaded file, with its template arguments.
#pragma once

#include <optional>

#include "authoring/foreign_arguments.hpp"
#include "frontend/device_source.hpp"
#include "jit/backend.hpp"

namespace jitops::authoring {

class ForeignKernel final : public Author {
 public:
  // The source must outlive this. An argument with no text follows the first floating tensor. Throws a value error
  // unless the name and the arguments are plain C++ names and numbers.
  ForeignKernel(const frontend::DeviceSource& source, std::string name,
                std::vector<std::optional<std::string>> template_arguments);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Program write(const Constants& constants, Machine machine) const override;
  [[nodiscard]] bool depends_on_arch() const override { return source_.depends_on_arch(); }

  // Checks every value against the compiled kernel's parameter. Given the backend's GPU, it may launch a specialised
  // variant.
  void launch(Backend& backend, const Grid& grid, std::span<const ForeignValue> values, std::optional<int> gpu);

  // For prebuild: one for each float dtype, or the only one.
  std::vector<Variant> variants();

  // The dtype matters only if a template argument follows a tensor.
  Variant variant_for(Dtype dtype) { return follows_a_tensor() ? kernel_(dtype) : kernel_(); }

 private:
  [[nodiscard]] bool follows_a_tensor() const;

  const frontend::DeviceSource& source_;
  std::string name_;
  std::vector<std::optional<std::string>> template_arguments_;
  std::string label_;
  std::vector<Field> parameters_;
  Kernel kernel_;
};

// As C++ spells it. Code that includes torch's headers was written for torch's halves.
std::string cpp_type(Dtype dtype, bool includes_torch);

}  // namespace jitops::authoring
