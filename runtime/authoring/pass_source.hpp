// A pass's body with its helpers, and what their text shows before it is preprocessed. An operator's name and its
// backward signature depend on that, so it must be the same for every GPU and in every release.
#pragma once

#include "frontend/device_source.hpp"

namespace jitops::authoring {

class PassSource {
 public:
  // The two passes of an operator share their helpers' __device__ variables. Throws a value error.
  PassSource(const frontend::SourceText& text, std::span<const frontend::SourceText> helpers,
             const PassSource* forward = nullptr);

  [[nodiscard]] frontend::Tokens body() const { return device.tree().files()[0].tokens; }

  // Whether the body may use a variable of that name. The x of threadIdx.x, or a helper's own x, is no such use.
  [[nodiscard]] bool mentions(std::string_view name) const { return in_body_.contains(name) || macros_mention(name); }
  [[nodiscard]] bool macros_mention(std::string_view name) const { return in_macros_.contains(name); }
  [[nodiscard]] bool has_macros() const { return has_macros_; }

  const frontend::DeviceSource device;
  const frontend::Names names;  // all that the body and the helpers that it reaches may use

 private:
  void note_body(uint32_t file, std::vector<bool>& is_noted);

  frontend::Names in_body_;
  frontend::Names in_macros_;
  bool has_macros_ = false;
};

}  // namespace jitops::authoring
