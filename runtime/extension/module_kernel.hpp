// The kernels and variables of a built module, which names them at their first use.
#pragma once

#include "frontend/device_source.hpp"
#include "shims/table.h"

namespace jitops::extension {

frontend::SourceFiles files_of(const jitops_ext_unit& unit);

class ModuleKernel final : public Author {
 public:
  // The arguments are as jitops_ext_gpu::find_kernel describes them. The result lasts for good.
  static ModuleKernel& find(const jitops_ext_unit& unit, std::string_view name, std::string_view type,
                            std::span<const uint32_t> parameter_bytes);

  // An empty kernel whose module holds the variable, for when host code gets to it before any kernel does.
  static ModuleKernel& holding(const jitops_ext_unit& unit, const std::string& variable);
  static SharedVariable& variable(const jitops_ext_unit& unit, const std::string& name);
  static const frontend::DeviceSource& source(const jitops_ext_unit& unit);

  // Of every kernel that a module has named so far.
  static std::vector<Variant> all_variants();

  // However many registers each has.
  static constexpr int kThreadsThatAlwaysFit = 256;

  struct Unit;
  ModuleKernel(const Unit& unit, std::string name, std::string type, std::vector<uint32_t> parameter_bytes);

  [[nodiscard]] Program write(const Constants& constants, Machine machine) const override;
  [[nodiscard]] bool depends_on_arch() const override;
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Variant& variant() const { return variant_; }

  // With few enough registers for a block of so many threads.
  [[nodiscard]] Variant variant_for(int threads);

 private:
  const Unit& unit_;
  std::string name_;
  std::string type_;  // empty if `name_` is a variable's
  std::vector<uint32_t> parameter_bytes_;
  Kernel kernel_;
  Variant variant_;
};

}  // namespace jitops::extension
