#include "frontend/condition.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "core/text.hpp"

namespace jitops::frontend {
namespace {

constexpr size_t kMaxDepth = 256;

// Arithmetic is done on the bits, which cannot overflow.
struct Number {
  uint64_t bits = 0;
  bool is_unsigned = false;

  [[nodiscard]] bool is_negative() const { return !is_unsigned && static_cast<int64_t>(bits) < 0; }
  [[nodiscard]] uint64_t magnitude() const { return is_negative() ? 0 - bits : bits; }
};

Number truth(bool value) { return {value ? 1U : 0U}; }

// From the loosest, which is 1; 0 for what is no binary operator.
int precedence(const Token& token) {
  static constexpr std::string_view kLevels[]{" || or ",        " && and ",    " | bitor ", " ^ xor ", " & bitand ",
                                              " == != not_eq ", " < > <= >= ", " << >> ",   " + - ",   " * / % "};
  const std::string word = concat(" ", token.text, " ");
  const auto* level = std::ranges::find_if(kLevels, [&](std::string_view all) { return all.find(word) < all.size(); });
  return level == std::end(kLevels) ? 0 : static_cast<int>(level - kLevels) + 1;
}

class Evaluator {
 public:
  Evaluator(Tokens tokens, const Token& directive) : rest_(tokens), directive_(directive) {}

  bool run() {
    const Number result = sequence(true);
    if (!rest_.empty()) refuse();
    return result.bits != 0;
  }

 private:
  [[noreturn]] void refuse(std::string_view problem = "is malformed") const {
    throw SyntaxError(directive_, concat("this condition ", problem));
  }

  const Token& take() {
    if (rest_.empty()) refuse();
    return std::exchange(rest_, rest_.subspan(1)).front();
  }

  bool takes(std::string_view text) { return !rest_.empty() && rest_.front() == text && take() == text; }

  Number sequence(bool matters) {
    Number result = conditional(matters);
    while (takes(",")) result = conditional(matters);
    return result;
  }

  // `matters` is false in an operand that && or ?: skips, where dividing by zero does no harm.
  Number conditional(bool matters) {
    if (++depth_ > kMaxDepth) refuse("nests too deeply");
    Number result = binary(1, matters);
    if (takes("?")) {
      const Number yes = conditional(matters && result.bits != 0);
      if (!takes(":")) refuse();
      const Number no = conditional(matters && result.bits == 0);
      result = {result.bits != 0 ? yes.bits : no.bits, yes.is_unsigned || no.is_unsigned};
    }
    --depth_;
    return result;
  }

  Number binary(int loosest, bool matters) {
    Number left = unary(matters);
    while (!rest_.empty() && precedence(rest_.front()) >= loosest) {
      const Token& sign = take();
      const int level = precedence(sign);
      const bool is_decided = (level == 1 && left.bits != 0) || (level == 2 && left.bits == 0);
      const Number right = binary(level + 1, matters && !is_decided);
      left = level <= 2 ? truth(is_decided ? level == 1 : right.bits != 0) : apply(sign, left, right, matters);
    }
    return left;
  }

  [[nodiscard]] Number apply(const Token& sign, Number a, Number b, bool matters) const {
    const auto shift = static_cast<int>(std::min<uint64_t>(b.bits, 63));
    if (sign == "<<") return {b.bits > 63 ? 0 : a.bits << shift, a.is_unsigned};
    if (sign == ">>") return {a.is_negative() ? ~(~a.bits >> shift) : a.bits >> shift, a.is_unsigned};
    const bool is_unsigned = a.is_unsigned || b.is_unsigned;
    a.is_unsigned = b.is_unsigned = is_unsigned;
    const bool is_less = a.is_negative() != b.is_negative() ? a.is_negative() : a.bits < b.bits;
    if (is_any_of(sign, {"==", "!=", "not_eq"})) return truth((a.bits == b.bits) == (sign == "=="));
    if (is_any_of(sign, {"<", ">="})) return truth(is_less == (sign == "<"));
    if (is_any_of(sign, {"<=", ">"})) return truth((is_less || a.bits == b.bits) == (sign == "<="));
    if (is_any_of(sign, {"/", "%"})) {
      if (b.bits == 0 && matters) refuse("divides by zero");
      const uint64_t whole = b.bits == 0 ? 0 : a.magnitude() / b.magnitude();
      const uint64_t quotient = a.is_negative() != b.is_negative() ? 0 - whole : whole;
      return {sign == "/" ? quotient : a.bits - (quotient * b.bits), is_unsigned};
    }
    if (is_any_of(sign, {"|", "bitor"})) return {a.bits | b.bits, is_unsigned};
    if (is_any_of(sign, {"^", "xor"})) return {a.bits ^ b.bits, is_unsigned};
    if (is_any_of(sign, {"&", "bitand"})) return {a.bits & b.bits, is_unsigned};
    return {sign == "+" ? a.bits + b.bits : sign == "-" ? a.bits - b.bits : a.bits * b.bits, is_unsigned};
  }

  Number unary(bool matters) {
    std::vector<char> signs;
    while (!rest_.empty() && is_any_of(rest_.front(), {"+", "-", "~", "!", "not", "compl"}))
      signs.push_back(take().text[0]);
    Number result = primary(matters);
    for (; !signs.empty(); signs.pop_back()) {
      if (signs.back() == '-') result.bits = 0 - result.bits;
      if (signs.back() == '~' || signs.back() == 'c') result.bits = ~result.bits;
      if (signs.back() == '!' || signs.back() == 'n') result = truth(result.bits == 0);
    }
    return result;
  }

  Number primary(bool matters) {
    const Token& token = take();
    if (token.kind == Token::Kind::number) return number(token.text);
    if (token.kind == Token::Kind::mistake) throw SyntaxError(directive_, std::string(token.text));
    if (token.kind == Token::Kind::quoted && token.text.ends_with('\'')) return character(token.text);
    if (token == "(") {
      const Number result = sequence(matters);
      if (!takes(")")) refuse();
      return result;
    }
    if (!token.is_name()) refuse();
    for (int open = takes("(") ? 1 : 0; open > 0;) {
      const Token& inner = take();
      open += (inner == "(" ? 1 : 0) - (inner == ")" ? 1 : 0);
    }
    return truth(token == "true");
  }

  [[nodiscard]] Number character(std::string_view written) const {
    constexpr std::string_view kEscapes = "a\ab\bf\fn\nr\rt\tv\v";
    std::string_view text = written.substr(written.find('\'') + 1);
    if (text.size() < 2) refuse();
    text.remove_suffix(1);
    const bool is_escape = text.size() > 1 && text[0] == '\\';
    uint64_t code = static_cast<unsigned char>(text.back());
    if (is_escape && (text[1] == 'x' || (text[1] >= '0' && text[1] <= '7'))) {
      const char* const last = text.data() + text.size();
      const bool is_hex = text[1] == 'x';
      if (std::from_chars(text.data() + (is_hex ? 2 : 1), last, code, is_hex ? 16 : 8).ptr != last) refuse();
    } else if (text.size() != (is_escape ? 2 : 1)) {
      refuse();
    } else if (const size_t at = kEscapes.find(text.back()); is_escape && at < kEscapes.size() && at % 2 == 0) {
      code = static_cast<unsigned char>(kEscapes[at + 1]);
    }
    return {written[0] == '\'' ? static_cast<uint64_t>(int64_t{static_cast<int8_t>(code)}) : code};
  }

  [[nodiscard]] Number number(std::string_view written) const {
    std::string text = lowercase(written);
    std::erase(text, '\'');
    const int base = text.starts_with("0x") ? 16 : text.starts_with("0b") ? 2 : text.starts_with('0') ? 8 : 10;
    Number result;
    const char* const last = text.data() + text.size();
    const auto [stop, error] =
        std::from_chars(text.data() + (base == 16 || base == 2 ? 2 : 0), last, result.bits, base);
    const std::string_view suffix(stop, last);
    if (error != std::errc() || suffix.find_first_not_of("ul") != std::string_view::npos) refuse("needs whole numbers");
    result.is_unsigned = suffix.find('u') != std::string_view::npos || result.is_negative();
    return result;
  }

  Tokens rest_;
  const Token& directive_;
  size_t depth_ = 0;
};

}  // namespace

bool holds(Tokens condition, const Token& directive) { return Evaluator(condition, directive).run(); }

}  // namespace jitops::frontend
