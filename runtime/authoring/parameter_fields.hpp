// The fields of the structs that a loaded kernel takes by value. The text gives their names, and the compiler the rest.
#pragma once

#include <optional>

#include "frontend/parsed.hpp"

namespace jitops::authoring {

// A parameter, or a field of one.
struct Field {
  std::string name;
  std::string struct_name;    // if it has fields
  std::vector<Field> fields;  // none unless it is a struct whose fields are all public and its own
  size_t codes = 0;           // where its numbers start, after those of the parameters; see extra_codes()
};

std::vector<Field> parameter_fields(const frontend::Parsed& parsed, const frontend::Declaration& kernel,
                                    std::span<const std::optional<std::string>> template_arguments);

// C++ for more template arguments of CodesOf: the size of each struct parameter, and for each plain field within it
// the code, the offset and the number of elements.
std::string extra_codes(const std::vector<Field>& parameters, const std::string& entry);

}  // namespace jitops::authoring
