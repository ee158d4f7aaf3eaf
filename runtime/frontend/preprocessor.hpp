// A C++ preprocessor that reads the user's files alone. A library's header becomes one token, and of its macros only
// those of kernels_src/shims/predefined.cuh are known; the rest are left for the compiler.
#pragma once

#include "frontend/macros.hpp"
#include "frontend/source_tree.hpp"

namespace jitops::frontend {

// With either of these for an `arch`, __CUDA_ARCH__ is not defined.
inline constexpr int kHostCode = -1;
inline constexpr int kNoArch = 0;

// What __cplusplus says. Extensions are written for nvcc's default, and jitops.op and jitops.load promise C++20.
enum class Standard : uint8_t { cxx17, cxx20 };

struct Preprocessed {
  std::vector<Token> tokens;   // these point into the tree, and into `texts`
  std::vector<size_t> starts;  // where the tokens of each top file begin
  MadeTexts texts;

  // The #error lines that were reached, and the includes of headers that are neither found nor a library's.
  std::vector<Token> errors;
  std::vector<Token> missing_headers;
};

// Reads the top files one after another, as nvcc would for a GPU of that architecture (90 for sm_90).
// Throws SyntaxError.
Preprocessed preprocess(SourceTree& tree, std::span<const uint32_t> top_files, int arch,
                        Standard standard = Standard::cxx17);

// The text, with the macros that those files leave defined expanded.
std::string expand_after(SourceTree& tree, std::span<const uint32_t> top_files, int arch, Standard standard,
                         std::string_view text);

}  // namespace jitops::frontend
