// Small string helpers. They avoid iostreams, whose locale state clashes between copies of libstdc++.
#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jitops {

inline std::string_view to_text(std::string_view text) { return text; }

template <std::integral Integer>
std::string to_text(Integer value) {
  return std::to_string(value);
}

// The shortest text that reads back as the same number.
std::string to_text(double value);

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  ((text += to_text(parts)), ...);
  return text;
}

template <class Range, class Describe>
std::string join(const Range& items, std::string_view separator, const Describe& describe) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text += concat(before, describe(item));
    before = separator;
  }
  return text;
}

template <class Range>
std::string join(const Range& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return concat(item); });
}

// Splits at any of the separators and drops empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

// Returns the text before the first separator and leaves `text` just after it.
std::string_view take_until(std::string_view& text, char separator);

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);

// Empty unless the whole text is one number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || stop != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace jitops
