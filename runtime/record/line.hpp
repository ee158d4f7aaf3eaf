// A line of a record that is about a kernel or its source, such as `@sort key_bytes=4 value_bytes=8`.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace jitops::record {

// With %XX for each byte that is not printable ASCII, or that separates the parts of a line.
std::string escaped(std::string_view text);

// Throws a value error if the text is malformed.
std::string unescaped(std::string_view text);

// Throws a value error unless the text is a number that fits.
template <class Number>
Number number_in(std::string_view text) {
  const std::optional<Number> number = parse_number<Number>(text);
  if (!number) fail(ErrorKind::value, "cannot read '", text, "' as a number");
  return *number;
}

// It points into the text that it was given. Asking for a field that it lacks throws a value error.
class Line {
 public:
  explicit Line(std::string_view text);

  [[nodiscard]] std::string_view kind() const { return kind_; }
  [[nodiscard]] bool has(std::string_view name) const { return fields_.contains(name); }
  [[nodiscard]] std::string text(std::string_view name) const { return unescaped(field(name)); }
  [[nodiscard]] int number(std::string_view name) const { return number_in<int>(field(name)); }

  // A list's items, still escaped.
  [[nodiscard]] std::vector<std::string_view> items(std::string_view name) const { return split(field(name), ";"); }

 private:
  [[nodiscard]] std::string_view field(std::string_view name) const;

  std::string_view kind_;
  std::map<std::string_view, std::string_view> fields_;
};

}  // namespace jitops::record
