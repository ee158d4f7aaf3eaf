#include "core/json.hpp"

namespace jitops {

Json::Json(std::string_view text) : text_("\"") {
  constexpr std::string_view kHex = "0123456789abcdef";
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (code < ' ' || letter == '"' || letter == '\\') {
      text_ += {'\\', 'u', '0', '0', kHex[code / 16], kHex[code % 16]};
    } else {
      text_ += letter;
    }
  }
  text_ += '"';
}

Json Json::object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  const auto describe = [](const auto& member) { return Json(member.first).text_ + ":" + member.second.text_; };
  return verbatim("{" + join(members, ",", describe) + "}");
}

Json Json::verbatim(std::string text) {
  Json json;
  json.text_ = std::move(text);
  return json;
}

}  // namespace jitops
