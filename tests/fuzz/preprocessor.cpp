// Fuzzes the lexer, the search for includes, macros and #if.
#include "frontend/preprocessor.hpp"

#include <array>

#include "surroundings.hpp"

namespace {

using namespace jitops;
using namespace jitops::frontend;

void check(const SourceTree& tree, Tokens tokens) {
  for (const Token& token : tokens) {
    if (token.file >= tree.files().size()) throw std::logic_error("a token has no file");
  }
  spelling(tokens);  // reads every text, so that the sanitizer sees any that was freed
}

void run(size_t choice) {
  SourceTree tree({.folders = {fuzz::kIncludeFolder}, .is_lenient = choice % 2 == 0});
  const std::array top_files{tree.add(SourceText::read(fuzz::kMainFile))};
  const int arch = std::array{kHostCode, kNoArch, 90}[choice % 3];
  const Standard standard = choice % 2 == 0 ? Standard::cxx20 : Standard::cxx17;
  try {
    const Preprocessed result = preprocess(tree, top_files, arch, standard);
    for (const auto* tokens : {&result.tokens, &result.errors, &result.missing_headers}) check(tree, *tokens);
    const std::string callers_text = SourceText::read(fuzz::kLastFile).text;
    if (!callers_text.empty()) expand_after(tree, top_files, arch, standard, callers_text);
  } catch (const SyntaxError& error) {
    tree.refuse(error);
  }
}

}  // namespace

// The size chooses the settings, so that any source file is a seed as it stands.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {  // NOLINT(readability-identifier-naming)
  fuzz::set_files({data, size});
  fuzz::unless_refused([&] { run(size); });
  return 0;
}
