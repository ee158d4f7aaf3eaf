#include "frontend/emulation.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace jitops::frontend {

void refuse_what_cannot_be_emulated(const Names& names) {
  const auto refuse = [](std::string_view what) {
    fail(ErrorKind::unavailable, "the emulator cannot run ", what, ", so this kernel needs a GPU");
  };
  if (names.contains("asm") || names.contains("__asm__") || names.contains("__asm")) refuse("inline PTX");
  if (names.contains("__activemask")) refuse("__activemask()");
  if (names.contains("volatile") && names.contains("__shared__") && !names.contains("__syncwarp")) {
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
