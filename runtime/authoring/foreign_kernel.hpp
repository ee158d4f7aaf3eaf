// A __global__ function of a user's file, with its template arguments.
#pragma once

#include <optional>

#include "authoring/source_tree.hpp"
#include "core/arguments.hpp"
#include "jit/backend.hpp"

namespace jitops::authoring {

class ForeignKernel final : public Author {
 public:
  // The source is `tree`'s files in `top_files`, which must outlive this. An argument with no text follows the first
  // floating tensor. Throws a value error unless the name and the arguments are plain C++ names and numbers.
  ForeignKernel(const SourceTree& tree, std::vector<size_t> top_files, std::string name,
                std::vector<std::optional<std::string>> template_arguments);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Program write(const Constants& constants, Dialect dialect) const override;

  // Checks every value against the compiled kernel's parameter.
  void launch(Backend& backend, const Grid& grid, std::span<const Value> values);

  // For prebuild: one for each float dtype, or the only one.
  std::vector<Variant> variants();

 private:
  [[nodiscard]] bool follows_a_tensor() const;
  [[nodiscard]] std::string spelling(Dtype dtype) const;

  const SourceTree& tree_;
  std::vector<size_t> top_files_;
  std::string name_;
  std::vector<std::optional<std::string>> template_arguments_;
  std::string label_;
  Kernel kernel_;
};

}  // namespace jitops::authoring
