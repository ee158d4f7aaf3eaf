#include "authoring/lexer.hpp"

#include <algorithm>

namespace jitops::authoring {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\f' || letter == '\v'; }

bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

std::string with_unix_line_ends(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!text.substr(at).starts_with("\r\n")) result += text[at] == '\r' ? '\n' : text[at];
  }
  return result;
}

// In GBK and Shift JIS, the second byte of a character may be that of a backslash.
size_t line_end(std::string_view text, size_t at) {
  at = text.find('\n', at);
  while (at != std::string_view::npos && at >= 2 && text[at - 1] == '\\' && is_ascii(text[at - 2])) {
    at = text.find('\n', at + 1);
  }
  return std::min(at, text.size());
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

// The token, other than a directive, that starts here.
Token token_at(std::string_view text, size_t at) {
  const auto through = [&](Token::Kind kind, size_t end) { return Token{kind, text.substr(at, end - at)}; };
  if (text[at] == '"' || text[at] == '\'') return through(Token::Kind::literal, quoted_end(text, at));
  if (!is_name_letter(text[at])) return through(Token::Kind::mark, at + (text.substr(at).starts_with("::") ? 2 : 1));
  const bool is_number = is_digit(text[at]);
  size_t end = at;
  while (end < text.size() && (is_name_letter(text[end]) || (is_number && (text[end] == '.' || text[end] == '\''))))
    ++end;
  if (text.substr(at, end + 1 - at) == "R\"") return through(Token::Kind::literal, raw_string_end(text, end));
  return through(is_number ? Token::Kind::literal : Token::Kind::name, end);
}

std::string without_comments(std::string_view text) {
  std::string result;
  bool starts_line = true;
  bool in_directive = false;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    size_t end = at + (rest.starts_with("\\\n") ? 2 : 1);
    if (rest.starts_with("//") || rest.starts_with("/*")) {
      end = rest[1] == '/' ? line_end(text, at) : std::min(text.find("*/", at + 2), text.size() - 2) + 2;
      const auto lines = std::count(text.begin() + at, text.begin() + end, '\n');
      result += ' ';
      for (int64_t line = 0; line < lines; ++line) result += in_directive ? "\\\n" : "\n";
    } else {
      if (rest[0] == '\n') {
        starts_line = true;
        in_directive = false;
      } else if (!is_blank(rest[0]) && !rest.starts_with("\\\n")) {
        in_directive |= starts_line && rest[0] == '#';
        starts_line = false;
        end = at + token_at(text, at).text.size();
      }
      result += text.substr(at, end - at);
    }
    at = end;
  }
  return result;
}

// People keep half-written code in these, with brackets that do not match.
void blank_disabled_blocks(std::string& text) {
  size_t start = 0;
  int depth = 0;
  for (const Token& token : tokenize(text)) {
    const std::vector<Token> words = token.kind == Token::Kind::directive ? words_of(token) : std::vector<Token>();
    if (words.empty()) continue;
    const size_t at = token.text.data() - text.data();
    if (depth == 0) {
      if (words.size() == 2 && words[0] == "if" && words[1] == "0") depth = 1;
      start = at + token.text.size();
    } else if (words[0].text.starts_with("if")) {
      ++depth;
    } else if (words[0] == "endif" || (depth == 1 && words[0].text.starts_with("el"))) {
      --depth;
      if (depth == 0) blank(text, start, at);
    }
  }
}

std::vector<Token> split_into_tokens(std::string_view text, bool finds_directives) {
  std::vector<Token> tokens;
  bool starts_line = finds_directives;
  for (size_t at = 0; at < text.size();) {
    if (text.substr(at).starts_with("\\\n")) {
      at += 2;
    } else if (is_blank(text[at]) || text[at] == '\n') {
      starts_line |= finds_directives && text[at] == '\n';
      ++at;
    } else {
      const bool is_directive = starts_line && text[at] == '#';
      tokens.push_back(is_directive ? Token{Token::Kind::directive, text.substr(at, line_end(text, at) - at)}
                                    : token_at(text, at));
      at += tokens.back().text.size();
      starts_line = false;
    }
  }
  return tokens;
}

}  // namespace

std::string cleaned(std::string_view text) {
  std::string result = without_comments(with_unix_line_ends(text));
  blank_disabled_blocks(result);
  return result;
}

std::vector<Token> tokenize(std::string_view text) { return split_into_tokens(text, true); }

std::vector<Token> words_of(const Token& directive) { return split_into_tokens(directive.text.substr(1), false); }

bool is_any_of(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::find(texts, token.text) != texts.end();
}

bool is_qualified(std::span<const Token> tokens, size_t at) {
  return (at > 0 && is_any_of(tokens[at - 1], {".", "::"})) ||
         (at > 1 && tokens[at - 2] == "-" && tokens[at - 1] == ">");
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_name_letter);
}

void blank(std::string& text, size_t first, size_t end) {
  std::replace_if(text.begin() + first, text.begin() + end, [](char letter) { return letter != '\n'; }, ' ');
}

}  // namespace jitops::authoring
