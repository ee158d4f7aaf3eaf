// Writes the JSON in which reports cross the C API.
#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "core/text.hpp"

namespace jitops {

// The constructors are implicit so that a report reads like the JSON it makes.
class Json {
 public:
  Json() = default;
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(bool value) : text_(value ? "true" : "false") {}
  Json(double value) : text_(to_text(value)) {}
  template <std::integral Integer>
  Json(Integer value) : text_(to_text(value)) {}

  static Json object(std::initializer_list<std::pair<std::string_view, Json>> members);

  template <class Range, class Describe>
  static Json array(const Range& items, const Describe& describe) {
    return verbatim("[" + join(items, ",", [&](const auto& item) { return Json(describe(item)).text_; }) + "]");
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static Json verbatim(std::string text);

  std::string text_ = "null";
};

}  // namespace jitops
