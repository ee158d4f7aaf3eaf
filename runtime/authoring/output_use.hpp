// What a body's text shows about how it treats an output. When in doubt, the answer is the slower and safe one.
#pragma once

#include "frontend/lexer.hpp"

namespace jitops::authoring {

struct OutputUse {
  bool accumulates = false;     // so a half must be summed in float32, and rounded afterwards
  bool is_atomic = false;       // it is added to, so the order of the threads changes its rounding
  bool keeps_extremes = false;  // by max or min
  bool is_raw = false;          // the body may take its address, so it needs memory even when it is not wanted
  bool is_stored_by_every_thread = false;  // at exactly its indices, so nothing need be zeroed if those span it

  // `names` are all that the body and its helpers use.
  static OutputUse of(std::string_view output, frontend::Tokens body, const frontend::Names& names,
                      std::span<const std::string> indices);
};

}  // namespace jitops::authoring
