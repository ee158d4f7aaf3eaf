// A source, preprocessed for one architecture and outlined.
#pragma once

#include "frontend/declarations.hpp"
#include "frontend/preprocessor.hpp"

namespace jitops::frontend {

// Its parts point into each other, so it cannot move.
struct Parsed {
  // If `ends_with_body`, the last top file holds statements and not declarations. Throws SyntaxError.
  Parsed(SourceTree& tree, std::span<const uint32_t> top_files, int arch, Standard standard = Standard::cxx17,
         bool ends_with_body = false)
      : preprocessed(preprocess(tree, top_files, arch, standard)),
        tokens(preprocessed.tokens),
        body(tokens.subspan(ends_with_body ? preprocessed.starts.back() : tokens.size())),
        brackets(checked(tokens, body)),
        outline(frontend::outline(brackets, tokens.size() - body.size())) {}
  Parsed(const Parsed&) = delete;
  Parsed& operator=(const Parsed&) = delete;

  [[nodiscard]] Tokens declarations() const { return tokens.first(tokens.size() - body.size()); }

  const Preprocessed preprocessed;
  const Tokens tokens;
  const Tokens body;
  const Brackets brackets;
  const Outline outline;

 private:
  // The body's brackets must match by themselves, or it could close the function that is written around it.
  static Tokens checked(Tokens all, Tokens body) {
    [[maybe_unused]] const Brackets alone(body);
    return all;
  }
};

}  // namespace jitops::frontend
