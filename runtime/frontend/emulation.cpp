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

void emulate_shared_memory(Tokens tokens, Rewriter& rewriter) {
  const auto bounds_statement = [](const Token& token) {
    return token.is_directive() || is_any_of(token, {";", "{", "}"});
  };
  for (auto mark = tokens.begin(); mark != tokens.end(); ++mark) {
    if (*mark != "__shared__" || rewriter.is_dropped(*mark)) continue;
    const auto first = std::find_if(std::reverse_iterator(mark), tokens.rend(), bounds_statement).base();
    const auto end = std::find_if(mark, tokens.end(), bounds_statement);
    const Tokens words(first, end);
    const auto bracket = std::ranges::find(words, "[", &Token::text);
    const bool is_dynamic = has_any_of(words, {"extern"}) && words.end() - bracket > 1 && bracket[1] == "]";
    for (const Token& word : words) {
      if (word == "static" || (is_dynamic && is_any_of(word, {"extern", "__shared__"}))) rewriter.drop({&word, 1});
    }
    if (is_dynamic) {
      const std::string_view name = bracket[-1].text;
      rewriter.replace({bracket - 1, 3}, concat("(*const ", name, ")"));
      rewriter.put_after(words.back(), concat("= (decltype(", name, "))::jitops::kernels::emulator::dynamic_shared"));
    }
    mark = end - 1;
  }
}

}  // namespace jitops::frontend
