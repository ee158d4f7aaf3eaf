#include "authoring/user_program.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "frontend/device_shims.hpp"

namespace jitops::authoring {
namespace {

// `extern __shared__ T name[];` becomes a pointer to the emulator's buffer. Other shared memory is static already.
std::string with_emulated_shared_memory(const std::string& text) {
  const std::vector<Token> tokens = tokenize(text);
  const auto start_of = [&](size_t at) -> size_t { return tokens[at].text.data() - text.data(); };
  std::string result;
  size_t copied = 0;
  for (size_t first = 0; first < tokens.size(); ++first) {
    if (!is_any_of(tokens[first], {"extern", "static", "__shared__"})) continue;
    size_t end = first;
    while (end < tokens.size() && tokens[end] != ";" && tokens[end] != "[" && tokens[end] != "{") ++end;
    const std::span words = std::span(tokens).subspan(first, end - first);
    const auto has = [&](std::string_view word) { return std::ranges::count(words, word, &Token::text) > 0; };
    if (end + 1 < tokens.size() && tokens[end + 1] == "]" && has("extern") && has("__shared__")) {
      result.append(text, copied, start_of(first) - copied);
      for (const Token& word : words.first(words.size() - 1)) {
        if (word != "extern" && word != "__shared__") result += concat(word.text, " ");
      }
      const std::string_view name = words.back().text;
      result += concat("*const ", name, " = (decltype(", name, "))::jitops::kernels::emulator::dynamic_shared");
      copied = start_of(end + 1) + 1;
      result.append(std::count(&text[start_of(first)], &text[copied], '\n'), '\n');
    } else if (const auto word = std::ranges::find(words, "static", &Token::text);
               word != words.end() && has("__shared__")) {
      const size_t start = word->text.data() - text.data();
      result.append(text, copied, start - copied);
      copied = start + word->text.size();
    }
    first = end;
  }
  return result.append(text, copied);
}

void refuse_what_cannot_be_emulated(const Names& names) {
  const auto refuse = [](std::string_view what) {
    fail(ErrorKind::unavailable, "the emulator cannot run ", what, ", so this kernel needs CUDA tensors");
  };
  if (names.contains("asm") || names.contains("__asm__")) refuse("inline PTX");
  if (names.contains("__activemask")) refuse("__activemask()");
  if (names.contains("volatile") && names.contains("__shared__") && !names.contains("__syncwarp")) {
    refuse("code that counts on a warp's lanes keeping step (volatile shared memory, with no __syncwarp)");
  }
}

}  // namespace

Program begin_program(SourceTree::Selection selection, Dialect dialect) {
  if (!selection.filled_by_host.empty()) {
    fail(ErrorKind::compile, "could not compile a kernel that reads ", selection.filled_by_host,
         ", which only host code fills; pass those values as an argument");
  }
  Program program{.source = frontend::shim_includes(selection.names),
                  .user_files = std::move(selection.files)};
  if (dialect == Dialect::emulator) {
    refuse_what_cannot_be_emulated(selection.names);
    for (UserFile& file : program.user_files) file.text = with_emulated_shared_memory(file.text);
  }
  return program;
}

}  // namespace jitops::authoring
