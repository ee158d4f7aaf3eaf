#include "frontend/lexer.hpp"

#include <algorithm>

namespace jitops::frontend {
namespace {

using Kind = Token::Kind;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }

bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

size_t name_end(std::string_view text, size_t at) {
  while (at < text.size() && (is_name_letter(text[at]) || text[at] == '$' || !is_ascii(text[at]))) ++at;
  return at;
}

size_t number_end(std::string_view text, size_t at) {
  for (++at; at < text.size(); ++at) {
    const bool is_exponent_sign =
        (text[at] == '+' || text[at] == '-') && std::string_view("eEpP").find(text[at - 1]) < 4;
    const bool is_separator = text[at] == '\'' && at + 1 < text.size() && is_name_letter(text[at + 1]);
    if (!is_name_letter(text[at]) && text[at] != '.' && !is_exponent_sign && !is_separator) break;
  }
  return at;
}

// A stray quote, as in `#error don't`, reaches to the end of its line.
size_t quoted_end(std::string_view text, size_t at) {
  const char quote = text[at++];
  while (at < text.size() && text[at] != quote && text[at] != '\n') at += text[at] == '\\' ? 2 : 1;
  return at < text.size() && text[at] == quote ? at + 1 : std::min(at, text.size());
}

size_t raw_string_end(std::string_view text, size_t quote) {
  constexpr size_t kLongestDelimiter = 16;
  const std::string_view opening = text.substr(quote + 1, kLongestDelimiter + 1);
  if (opening.find('(') == std::string_view::npos) return quoted_end(text, quote);
  std::string closing = ")";
  closing.append(opening.substr(0, opening.find('('))).push_back('"');
  const size_t found = text.find(closing, quote);
  return found == std::string_view::npos ? text.size() : found + closing.size();
}

size_t mark_length(std::string_view rest) {
  static constexpr std::string_view kLongMarks[]{"<<=", ">>=", "<=>", "...", "->*", "::", "->", "++", "--",
                                                 "<<",  ">>",  "<=",  ">=",  "==",  "!=", "&&", "||", "+=",
                                                 "-=",  "*=",  "/=",  "%=",  "&=",  "|=", "^=", "##", ".*"};
  if (rest.size() == 1 || is_name_letter(rest[1]) || is_blank(rest[1])) return 1;
  const auto* found = std::ranges::find_if(kLongMarks, [&](std::string_view mark) { return rest.starts_with(mark); });
  return found == std::end(kLongMarks) ? 1 : found->size();
}

// The kind and the end of the token that starts here.
std::pair<Kind, size_t> scan(std::string_view text, size_t at) {
  // "%d"PRIu64 is two tokens, since only a suffix that starts with _ can be a user's literal.
  const auto quoted = [&](size_t end) {
    return std::pair(Kind::quoted, end < text.size() && text[end] == '_' ? name_end(text, end) : end);
  };
  const auto is_quote = [&](size_t place) {
    return place < text.size() && (text[place] == '"' || text[place] == '\'');
  };
  if (is_quote(at)) return quoted(quoted_end(text, at));
  if (is_digit(text[at]) || (text[at] == '.' && at + 1 < text.size() && is_digit(text[at + 1]))) {
    return {Kind::number, number_end(text, at)};
  }
  const size_t end = name_end(text, at);
  if (end == at) return {Kind::mark, at + mark_length(text.substr(at))};
  if (is_quote(end)) {
    const Token prefix{.text = text.substr(at, end - at)};
    if (is_any_of(prefix, {"L", "u", "U", "u8"})) return quoted(quoted_end(text, end));
    if (text[end] == '"' && is_any_of(prefix, {"R", "LR", "uR", "UR", "u8R"})) return quoted(raw_string_end(text, end));
  }
  return {Kind::name, end};
}

}  // namespace

LogicalText::LogicalText(std::string_view physical) {
  if (physical.starts_with("\xEF\xBB\xBF")) physical.remove_prefix(3);
  text.reserve(physical.size());
  while (!physical.empty()) {
    const size_t end =
        std::ranges::find_if(physical, [](char each) { return each == '\n' || each == '\r'; }) - physical.begin();
    const std::string_view line = physical.substr(0, end);
    const size_t last = line.find_last_not_of(" \t");
    // In GBK and Shift JIS, the second byte of a character may be that of a backslash.
    const bool continues =
        last != std::string_view::npos && line[last] == '\\' && (last == 0 || is_ascii(line[last - 1]));
    text += continues ? line.substr(0, last) : line;
    continues ? joins.push_back(text.size()) : text.push_back('\n');
    physical.remove_prefix(std::min(physical.size(), end + (physical.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
}

std::vector<Token> tokenize(std::string_view text, uint32_t file, std::span<const size_t> joins) {
  std::vector<Token> tokens;
  Token next{.starts_line = true, .file = file, .line = 1};
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    for (; !joins.empty() && joins.front() <= at; joins = joins.subspan(1)) ++next.line;
    const std::string_view rest = text.substr(at);
    bool is_space = true;
    if (is_blank(rest[0]) || rest[0] == '\n') {
      next.starts_line |= rest[0] == '\n';
      end = at + 1;
    } else if (rest.starts_with("//")) {
      end = std::min(text.find('\n', at), text.size());
    } else if (rest.starts_with("/*")) {
      end = std::min(text.find("*/", at + 2), text.size() - 2) + 2;
    } else {
      std::tie(next.kind, end) = scan(text, at);
      next.text = text.substr(at, end - at);
      tokens.push_back(next);
      next.starts_line = is_space = false;
    }
    next.follows_space = is_space;
    next.line += std::count(text.begin() + at, text.begin() + end, '\n');
  }
  return tokens;
}

Tokens directive_at(Tokens tokens, size_t at) {
  const Tokens rest = tokens.subspan(at + 1);
  return {rest.begin(), std::ranges::find_if(rest, &Token::starts_line)};
}

std::string spelling(Tokens tokens) {
  std::string text;
  for (const Token& token : tokens) text.append(token.follows_space && !text.empty() ? " " : "").append(token.text);
  return text;
}

bool is_any_of(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, token.text) != texts.end();
}

bool has_any_of(Tokens tokens, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(tokens, [&](const Token& token) { return is_any_of(token, texts); });
}

bool is_qualified(Tokens tokens, size_t at) { return at > 0 && is_any_of(tokens[at - 1], {".", "->", "::"}); }

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_letter);
}

std::string string_literal(std::string_view bytes) {
  std::string literal = "\"";
  for (const char letter : bytes) {
    const auto code = static_cast<unsigned char>(letter);
    if (letter == '"' || letter == '\\' || letter == '\n') {
      literal += {'\\', letter == '\n' ? 'n' : letter};
    } else if (code < ' ' || code > '~') {
      const auto digit = [&](int shift) { return static_cast<char>('0' + ((code >> shift) & 7)); };
      literal += {'\\', digit(6), digit(3), digit(0)};
    } else {
      literal += letter;
    }
  }
  return literal + '"';
}

}  // namespace jitops::frontend
