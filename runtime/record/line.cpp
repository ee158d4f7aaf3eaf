#include "record/line.hpp"

namespace jitops::record {

std::string escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "%#;|";
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string result;
  for (const char each : text) {
    const auto byte = static_cast<unsigned char>(each);
    if (byte > ' ' && byte <= '~' && kSpecial.find(each) == std::string_view::npos) {
      result += each;
    } else {
      result += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    }
  }
  return result;
}

std::string unescaped(std::string_view text) {
  std::string result;
  for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
    const std::string_view digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), byte, 16).ptr - digits.data() != 2) {
      fail(ErrorKind::value, "expected two hexadecimal digits after %, got '", digits, "'");
    }
    result.append(text.substr(0, at)).push_back(static_cast<char>(byte));
    text.remove_prefix(at + 3);
  }
  return result.append(text);
}

Line::Line(std::string_view text) : kind_(take_until(text, ' ')) {
  for (std::string_view word : split(text, " ")) {
    const std::string_view name = take_until(word, '=');
    fields_[name] = word;
  }
}

std::string_view Line::field(std::string_view name) const {
  const auto found = fields_.find(name);
  if (found == fields_.end()) fail(ErrorKind::value, kind_, " lacks its ", name);
  return found->second;
}

}  // namespace jitops::record
