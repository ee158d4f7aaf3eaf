// The one list of built-in operators.
#include "core/error.hpp"
#include "ops/nms.hpp"
#include "ops/roi_align.hpp"

namespace jitops {

const std::vector<Operator>& builtin_operators() {
  static const auto& operators = *new std::vector<Operator>{
      batched_nms_operator(),
      multiscale_roi_align_operator(),
      multiscale_roi_align_backward_operator(),
      nms_operator(),
      nms_padded_operator(),
      roi_align_operator(),
      roi_align_backward_operator(),
  };
  return operators;
}

const Operator& find_operator(std::string_view name) {
  for (const Operator& candidate : builtin_operators()) {
    if (candidate.signature.name == name) return candidate;
  }
  fail(ErrorKind::value, "no operator is named '", name, "'");
}

}  // namespace jitops
