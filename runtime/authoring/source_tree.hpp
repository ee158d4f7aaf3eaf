// A user's source with all that it includes, from which a kernel takes only the declarations that it reaches.
// That is what leaves out host code, and what keeps one broken kernel from breaking the rest.
#pragma once

#include <deque>
#include <unordered_map>

#include "authoring/source_file.hpp"
#include "jit/program.hpp"

namespace jitops::authoring {

class SourceTree {
 public:
  // For nvcc, a function without __device__ is the host's. An operator's helpers need no such mark.
  enum class Unmarked : uint8_t { host, device };

  SourceTree(Unmarked unmarked, std::vector<std::string> include_folders)
      : unmarked_(unmarked), include_folders_(std::move(include_folders)) {}

  // Reads whatever the text includes as well. Returns the file's number.
  size_t add(SourceText source, bool is_fragment);

  [[nodiscard]] const std::deque<ParsedFile>& files() const { return files_; }
  [[nodiscard]] static std::string include_line(size_t file);

  // The definitions of __global__ functions.
  [[nodiscard]] std::vector<const Declaration*> kernels() const;
  [[nodiscard]] bool has_kernels_in_macros() const;
  [[nodiscard]] bool macros_mention(std::string_view name) const;
  [[nodiscard]] bool has_macros() const { return !macros_.empty(); }
  [[nodiscard]] bool includes_torch() const { return includes_torch_; }

  struct Selection {
    std::vector<UserFile> files;
    Names names;                      // every one that the kept text uses
    std::string_view filled_by_host;  // a variable among them, if there is one
  };

  // What those names, and any fragments, reach.
  [[nodiscard]] Selection select(std::span<const std::string_view> roots) const;

 private:
  size_t add(SourceText source, bool is_fragment, size_t depth);
  std::string resolve(const ParsedFile& from, const Include& include, size_t depth);
  void note_macros(const ParsedFile& file);
  void note_declaring_macro(std::span<const Token> words);
  [[nodiscard]] std::vector<std::string_view> device_names(const Declaration& declaration, const Names& marks) const;
  [[nodiscard]] bool is_filled_by_host(const Declaration& declaration) const;

  // The marks, and the macros that expand to one.
  [[nodiscard]] Names with_macros(Names marks) const;
  [[nodiscard]] bool is_device_code(const Declaration& declaration, const Names& marks) const;
  [[nodiscard]] bool is_always_kept(const Declaration& declaration, const Names& marks) const;

  Unmarked unmarked_;
  std::vector<std::string> include_folders_;
  std::deque<ParsedFile> files_;
  std::unordered_map<std::string, size_t> numbers_;                             // by resolved path
  std::unordered_map<std::string_view, std::vector<std::string_view>> macros_;  // the names in each one's definitions
  // Macros that expand to nothing but types and constants, and the names that they declare.
  std::unordered_map<std::string_view, std::vector<std::string_view>> declaring_macros_;
  Names copied_symbols_;
  Names namespaces_{"std", "at", "c10", "torch", "native", "cuda", "detail"};  // at first, the stand-ins'
  size_t bytes_ = 0;
  bool includes_torch_ = false;
};

}  // namespace jitops::authoring
