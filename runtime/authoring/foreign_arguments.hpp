// Values, checked against a foreign kernel's parameters and laid out as it takes them.
#pragma once

#include <span>
#include <vector>

#include "authoring/parameter_fields.hpp"
#include "core/arguments.hpp"

namespace jitops::authoring {

// An argument, or one plain field of an argument that is a struct.
struct ForeignValue {
  Value value;
  size_t argument = 0;    // counting from 0
  std::string_view path;  // within a struct: names or places, each after a dot, as in ".size.0"
  bool is_read_only = false;

  // Such as "argument 1.size.0".
  [[nodiscard]] std::string label() const { return concat("argument ", argument + 1, path); }
};

class ForeignArguments {
 public:
  // `codes` are those of authoring/parameters.cuh, then extra_codes(). Throws a type or value error that names the
  // argument.
  ForeignArguments(std::span<const uint32_t> codes, std::span<const Field> parameters,
                   std::span<const ForeignValue> values);

  [[nodiscard]] const void* const* addresses() const { return addresses_.data(); }

 private:
  std::vector<int64_t> words_;
  std::vector<const void*> addresses_;
};

}  // namespace jitops::authoring
