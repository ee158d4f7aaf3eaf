#include "frontend/emulation.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace jitops::frontend {
namespace {

// The name in each declaration that has `volatile` in it.
Names volatile_names(Tokens tokens) {
  Names names;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at] != "volatile") continue;
    while (at + 1 < tokens.size() && !is_any_of(tokens[at + 1], {"[", "=", ";", ",", ")"})) ++at;
    names.insert(tokens[at].text);
  }
  return names;
}

// Whether volatile memory is written and read with no barrier between, as in the last steps of an old reduction.
// Whatever is not plainly an element that is stored or loaded counts as both.
bool counts_on_lockstep(const Brackets& brackets, Tokens function) {
  const Tokens tokens = brackets.tokens();
  const Names names = volatile_names(function);
  Names written;
  Names read;
  for (const Token& token : function) {
    if (token == "__syncthreads") written = read = {};
    if (!names.contains(token.text) || &token == function.data()) continue;
    const size_t at = brackets.index_of(token);
    size_t end = at + 1;
    while (end < tokens.size() && tokens[end] == "[") end = brackets.skip(end);
    const bool is_declared = tokens[at - 1].is_name() && !is_any_of(tokens[at - 1], {"return", "else"});
    if (end > at + 1 && is_declared) continue;
    const bool is_plain = end > at + 1 && tokens[at - 1] != "&";
    const std::string_view next = end < tokens.size() ? tokens[end].text : "";
    if (!is_plain || (next.ends_with('=') && !is_any_of(tokens[end], {"==", "!=", "<=", ">="})))
      written.insert(token.text);
    if (!is_plain || next != "=") read.insert(token.text);
    if (written.contains(token.text) && read.contains(token.text)) return true;
  }
  return false;
}

// Past an unsigned type of 32 bits or more that starts here, or else `at`.
size_t skip_unsigned_type(Tokens tokens, size_t at) {
  size_t end = at;
  if (tokens[at] == "unsigned") {
    for (++end; end < tokens.size() && is_any_of(tokens[end], {"int", "long"});) ++end;
    return end;
  }
  if (at + 2 < tokens.size() && tokens[at] == "std" && tokens[at + 1] == "::") end += 2;
  return is_any_of(tokens[end], {"uint", "uint32_t", "uint64_t", "size_t"}) ? end + 1 : at;
}

// Whether an expression may start after this. Any other name makes parentheses a function's, or sizeof's.
bool precedes_operand(const Token& token) { return !token.is_name() || is_any_of(token, {"return", "else"}); }

// What follows a list of parameters, as in `operator()(unsigned) const`, does not.
bool starts_operand(const Token& token) {
  if (!token.is_name()) return token.is_literal() || is_any_of(token, {"(", "-", "+", "*", "::"});
  return !is_any_of(token, {"const", "volatile", "noexcept", "throw", "override", "final", "mutable", "constexpr",
                            "requires", "__attribute__", "__device__", "__host__"});
}

}  // namespace

void refuse_what_cannot_be_emulated(const Parsed& parsed, const Reached& reached) {
  const auto refuse = [](std::string_view what) {
    fail(ErrorKind::unavailable, "the emulator cannot run ", what, ", so this kernel needs a GPU");
  };
  const Names& names = reached.names;
  if (names.contains("asm") || names.contains("__asm__") || names.contains("__asm")) refuse("inline PTX");
  if (!names.contains("volatile") || !names.contains("__shared__") || names.contains("__syncwarp")) return;
  const auto is_unsafe = [&](const Reached::Kept& each) {
    const Declaration& kept = *each.declaration;
    return kept.kind == Declaration::Kind::function ? counts_on_lockstep(parsed.brackets, kept.tokens)
                                                    : has_any_of(kept.tokens, {"volatile"});
  };
  if (counts_on_lockstep(parsed.brackets, parsed.body) || std::ranges::any_of(reached.kept, is_unsafe)) {
    refuse("code that counts on a warp's lanes keeping step (volatile shared memory, with no __syncwarp)");
  }
}

bool emulate_shared_memory(Tokens tokens, Rewriter& rewriter) {
  bool has_dynamic = false;
  const auto bounds_statement = [](const Token& token) {
    return token.is_directive() || is_any_of(token, {";", "{", "}"});
  };
  for (auto mark = tokens.begin(); mark != tokens.end(); ++mark) {
    if (*mark != "__shared__" || rewriter.is_dropped(*mark)) continue;
    const auto first = std::find_if(std::reverse_iterator(mark), tokens.rend(), bounds_statement).base();
    const auto end = std::find_if(mark, tokens.end(), bounds_statement);
    const Tokens words(first, end);
    const auto bracket = std::ranges::find(words, "[", &Token::text);
    const bool is_unsized = bracket != words.begin() && words.end() - bracket > 1 && bracket[1] == "]";
    const bool is_dynamic = is_unsized && has_any_of(words, {"extern"});
    for (const Token& word : words) {
      if (word == "static" || (is_dynamic && is_any_of(word, {"extern", "__shared__"}))) rewriter.drop({&word, 1});
    }
    if (is_dynamic) {
      has_dynamic = true;
      const std::string_view name = bracket[-1].text;
      rewriter.replace({bracket - 1, 3}, concat("(*const ", name, ")"));
      rewriter.put_after(words.back(), concat("= (decltype(", name, "))::jitops::kernels::emulator::dynamic_shared"));
    }
    mark = end - 1;
  }
  return has_dynamic;
}

void mark_loops_and_returns(const Brackets& brackets, Rewriter& rewriter) {
  // In this form, a call can precede any statement without taking the `else` of an `if` around it.
  const auto before_statement = [](std::string_view call) { return concat("if (", call, ") ; else"); };
  constexpr std::string_view kTurn = "::jitops::kernels::emulator::turn()";
  const Tokens tokens = brackets.tokens();
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    const Token& word = tokens[at];
    if (rewriter.is_dropped(word)) continue;
    if (word == "goto") rewriter.put_before(word, before_statement(kTurn));
    if (word == "return" && tokens[at + 1] == ";") {
      rewriter.put_before(word, before_statement("::jitops::kernels::emulator::leave()"));
    }
    if (!is_any_of(word, {"for", "while"}) || tokens[at + 1] != "(") continue;
    const size_t end = brackets.partner(at + 1);
    const bool may_end_a_do = word == "while" && end + 1 < tokens.size() && tokens[end + 1] == ";";
    if (!may_end_a_do) {
      rewriter.put_after(tokens[end], before_statement(kTurn));
    } else if (end != at + 3 || !is_any_of(tokens[at + 2], {"0", "false"})) {
      rewriter.put_after(tokens[at + 1], concat(kTurn, ","));
    }
  }
}

bool clamp_casts(const Brackets& brackets, Rewriter& rewriter) {
  const Tokens tokens = brackets.tokens();
  bool has_any = false;
  for (size_t at = 2; at < tokens.size(); ++at) {
    const size_t end = skip_unsigned_type(tokens, at);
    if (end == at || end + 1 >= tokens.size() || rewriter.is_dropped(tokens[at])) continue;
    std::string cast = "(::jitops::kernels::emulator::Cast<";
    for (size_t word = at; word < end; ++word) cast += concat(tokens[word].text, " ");
    cast += ">)";
    const auto wrap_argument = [&](size_t opening) {
      rewriter.put_after(tokens[opening], cast + "(");
      rewriter.put_before(tokens[brackets.partner(opening)], ")");
    };
    const Token& before = tokens[at - 1];
    const Token& next = tokens[end + 1];
    if (before == "(" && tokens[end] == ")" && precedes_operand(tokens[at - 2]) && starts_operand(next)) {
      rewriter.put_after(tokens[end], cast);
    } else if (tokens[at - 2] == "static_cast" && tokens[end] == ">" && next == "(") {
      wrap_argument(end + 1);
    } else if (tokens[end] == "(" && is_any_of(before, {"=", "(", ",", "return", "+", "-", "*", "/", "?"}) &&
               starts_operand(next) && next != "*") {
      wrap_argument(end);
    } else {
      continue;
    }
    has_any = true;
  }
  return has_any;
}

}  // namespace jitops::frontend
