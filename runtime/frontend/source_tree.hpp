// A user's source with every file that it may include, whichever way its #ifs go.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <unordered_map>

#include "frontend/source_file.hpp"

namespace jitops::frontend {

// What follows #include, with its quotes or brackets; empty if that is a macro, or malformed.
std::string include_spelling(Tokens words);

// The header's name in such a spelling.
std::string header_name(std::string_view spelling);

class SourceTree {
 public:
  struct Search {
    std::vector<std::string> folders;
    bool is_lenient = false;  // as a last resort, <name.h> is looked for beside the file that includes it
  };

  // The including file and the spelling, and the file that is read; none if the header is a library's or missing.
  using Includes = std::map<std::pair<uint32_t, std::string>, std::optional<uint32_t>>;

  // For files on disk.
  explicit SourceTree(Search search) : search_(std::move(search)) {}

  // For files that a built module carries. Nothing else is ever read.
  SourceTree(std::vector<SourceText> texts, Includes includes);

  // Reads whatever the text includes as well. Returns the file's number. Throws a value error.
  uint32_t add(SourceText source);

  // Reads the header if it has not yet, as happens when a macro names it.
  std::optional<uint32_t> find(uint32_t from, const std::string& spelling) { return find(from, spelling, 0); }

  [[nodiscard]] const std::deque<LexedFile>& files() const { return files_; }
  [[nodiscard]] const Includes& includes() const { return includes_; }
  [[nodiscard]] bool has_computed_include() const { return has_computed_include_; }
  [[nodiscard]] bool includes_torch() const;
  [[nodiscard]] bool mentions(std::initializer_list<std::string_view> names) const;

  // Such as "ops/sum.cu(12)".
  [[nodiscard]] std::string place(uint32_t file, uint32_t line) const;

  // Throws it as a value error, with the user's file, line and text.
  [[noreturn]] void refuse(const SyntaxError& error) const;

 private:
  uint32_t add(SourceText source, size_t depth);
  std::optional<uint32_t> find(uint32_t from, const std::string& spelling, size_t depth);
  [[nodiscard]] std::optional<std::string> locate(const SourceText& from, const std::string& spelling) const;

  std::optional<Search> search_;
  std::deque<LexedFile> files_;
  Includes includes_;
  std::unordered_map<std::string, uint32_t> numbers_;  // by resolved path
  size_t bytes_ = 0;
  bool has_computed_include_ = false;
};

inline constexpr size_t kMaxIncludeDepth = 200;

}  // namespace jitops::frontend
