// Which declarations are device code.
#pragma once

#include "frontend/reach.hpp"

namespace jitops::frontend {

// For nvcc, a function without __device__ is the host's. An operator's helpers need no such mark.
enum class Unmarked : uint8_t { host, device };

class DevicePolicy {
 public:
  DevicePolicy(const Outline& outline, Unmarked unmarked);

  // A kernel gets only what it reaches, which leaves out host code and keeps one broken kernel from breaking the rest.
  Fate operator()(const Declaration& declaration, const Declaration* owner) const;

  [[nodiscard]] bool is_device_code(const Declaration& declaration) const;

  // Whether it is a variable that starts as the address of a function, which means nothing to another module.
  [[nodiscard]] bool points_to_function(const Declaration& declaration) const;

  // The shared variables whose addresses its initialiser may take.
  [[nodiscard]] std::vector<std::string_view> variables_pointed_to(const Declaration& declaration) const;

 private:
  [[nodiscard]] Fate fate_of_operator(const Declaration& declaration) const;
  [[nodiscard]] bool is_namespace(const Token* name) const;

  const Outline& outline_;
  Unmarked unmarked_;
  Names classes_;
  Names library_aliases_;  // such as cg, after `namespace cg = cooperative_groups;`
  Names device_functions_;
  Names device_variables_;
  Names marked_functions_;  // those declared __device__ apart from their definitions
};

}  // namespace jitops::frontend
