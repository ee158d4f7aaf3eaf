// Values, checked against a foreign kernel's parameters and laid out as it takes them.
#pragma once

#include <span>
#include <vector>

#include "core/arguments.hpp"

namespace jitops::authoring {

class ForeignArguments {
 public:
  // `codes` are those of authoring/parameters.cuh. Throws a type or value error that names the argument.
  ForeignArguments(std::span<const uint32_t> codes, std::span<const Value> values);

  [[nodiscard]] const void* const* addresses() const { return addresses_.data(); }

  // Room for the largest: an accessor's address, sizes, strides and place.
  using Slot = std::array<int64_t, 2 + (2 * kMaxRank)>;

 private:
  std::vector<Slot> slots_;
  std::vector<const void*> addresses_;
};

}  // namespace jitops::authoring
