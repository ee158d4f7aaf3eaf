// From C's structs to the runtime's, with every field checked.
#pragma once

#include <algorithm>
#include <cstring>

#include "api/private.h"
#include "core/arguments.hpp"
#include "core/error.hpp"
#include "jitops/jitops.h"

namespace jitops::api {

Tensor import_tensor(std::string_view name, const jitops_tensor* given);
Value import_value(const Parameter& parameter, const jitops_value& value);

// For structs that start with their own size. An older caller's is shorter, and what it lacks stays zero.
template <class Struct>
Struct import_sized(const Struct* given, std::string_view type) {
  Struct known{};
  if (given == nullptr) return known;
  if (given->size < sizeof given->size) fail(ErrorKind::value, "set the size of a ", type, " to sizeof(", type, ")");
  std::memcpy(&known, given, std::min(given->size, sizeof known));
  return known;
}

inline std::vector<std::string> import_texts(jitops_private_texts list) {
  return {list.items, list.items + list.count};
}

}  // namespace jitops::api
