#include "frontend/preprocessor.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "frontend/brackets.hpp"
#include "frontend/condition.hpp"
#include "frontend/library_headers.hpp"
#include "jit/sources.hpp"

namespace jitops::frontend {
namespace {

using Kind = Token::Kind;

// A file of kernels_src, which must hold only directives.
Tokens shim_tokens(std::string_view name) {
  static const auto& files = *[] {
    auto* lexed = new std::deque<LexedFile>;
    for (const std::string_view each :
         {"shims/predefined.cuh", "shims/macros.h", "shims/limits.h", "shims/assert.cuh", "authoring/cxx20.cuh"}) {
      const auto file = std::ranges::find(embedded_sources(), each, &SourceFile::name);
      lexed->emplace_back(SourceText{std::string(file->text), std::string(each)}, 0);
    }
    return lexed;
  }();
  return std::ranges::find(files, name, [](const LexedFile& file) { return file.source.shown_as; })->tokens;
}

class Preprocessor {
 public:
  Preprocessor(SourceTree& tree, int arch, Standard standard)
      : tree_(tree), arch_(arch), macros_(result_.texts, [this](const Token& name) { return builtin(name); }) {
    if (arch > kNoArch) {
      arch_macro_ = tokenize(result_.texts.emplace_back(concat("__CUDA_ARCH__ ", arch * 10)));
      macros_.define(arch_macro_);
    }
    for (const char* shim : {"shims/predefined.cuh", "shims/macros.h", "shims/limits.h"}) read_shim(shim);
    if (standard == Standard::cxx20) read_shim("authoring/cxx20.cuh");
  }

  void read(std::span<const uint32_t> top_files) {
    for (const uint32_t file : top_files) {
      result_.starts.push_back(result_.tokens.size());
      renew_assert();
      open(file);
      Expander expander(macros_, [this] { return next_of_files(); });
      while (const std::optional<Token> token = expander.next()) {
        if (*token == "_Pragma") {
          read_pragma_operator(expander, *token);
        } else {
          result_.tokens.push_back(*token);
        }
      }
    }
  }

  Preprocessed take_result() { return std::move(result_); }
  std::string expand(std::string_view text) { return spelling(Expander::expand(macros_, tokenize(text))); }

 private:
  struct OpenFile {
    Tokens rest;
    size_t outer_branches;  // how many were open when it began
  };

  struct Branch {
    Token directive;
    bool is_active;
    bool is_settled;  // no later branch of this #if can be taken
  };

  [[nodiscard]] bool is_active() const { return branches_.empty() || branches_.back().is_active; }

  void open(uint32_t file) {
    if (!read_once_.contains(file)) files_.push_back({tree_.files()[file].tokens, branches_.size()});
  }

  void read_shim(std::string_view name) {
    const Tokens tokens = shim_tokens(name);
    for (size_t at = 0; at < tokens.size(); ++at) {
      const Tokens words = tokens[at].opens_directive() ? directive_at(tokens, at) : Tokens();
      if (!words.empty() && words[0] != "pragma" && words[0] != "include") obey(words[0], words.subspan(1));
    }
  }

  // As <assert.h> does whenever it is included, since NDEBUG may have changed. The host has its own.
  void renew_assert() {
    if (arch_ != kHostCode) read_shim("shims/assert.cuh");
  }

  std::optional<std::string> builtin(const Token& name) {
    if (name == "__COUNTER__") return to_text(counter_++);
    if (name != "__LINE__" && name != "__FILE__") return std::nullopt;
    const SourceText& source = tree_.files()[name.file].source;
    if (name == "__LINE__") return to_text(source.first_line + name.line - 1);
    // Without its folder, so that a kernel's identity does not depend on where its source is.
    return string_literal(source.shown_as.substr(source.shown_as.rfind('/') + 1));
  }

  // The next token that is not part of a directive, or one that stands for a directive.
  std::optional<Token> next_of_files() {
    while (!files_.empty()) {
      Tokens& rest = files_.back().rest;
      if (rest.empty()) {
        if (branches_.size() > files_.back().outer_branches) {
          throw SyntaxError(branches_.back().directive, "this #if has no #endif");
        }
        files_.pop_back();
        continue;
      }
      const Token& first = rest.front();
      const Tokens words = first.opens_directive() ? directive_at(rest, 0) : Tokens();
      macros_.spend(rest.first(1 + words.size()), first);
      rest = rest.subspan(1 + words.size());
      if (!first.opens_directive() && is_active()) return first;
      if (words.empty()) continue;
      if (std::optional<Token> token = obey(words[0], words.subspan(1))) return token;
    }
    return std::nullopt;
  }

  std::optional<Token> obey(const Token& name, Tokens words) {
    if (is_any_of(name, {"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"})) {
      branch(name, words);
      return std::nullopt;
    }
    if (!is_active()) return std::nullopt;
    if (name == "include" || name == "include_next") return include(name, words);
    if (name == "pragma") return pragma(name, words);
    if (name == "define") {
      macros_.define(named_macro(name, words));
    } else if (name == "undef") {
      macros_.undefine(named_macro(name, words)[0].text);
    } else if (name == "error") {
      result_.errors.push_back(macros_.make(Kind::quoted, spelling(words), name));
    } else if (name.is_name() && !is_any_of(name, {"warning", "line", "ident"})) {
      throw SyntaxError(name, concat("#", name.text, " is not a directive"));
    }
    return std::nullopt;
  }

  static Tokens named_macro(const Token& directive, Tokens words) {
    if (words.empty() || !words[0].is_name())
      throw SyntaxError(directive, concat("#", directive.text, " needs a name"));
    return words;
  }

  void branch(const Token& name, Tokens words) {
    if (name.text.starts_with("if")) {
      if (branches_.size() == kMaxBranches) throw SyntaxError(name, concat("#if may nest ", kMaxBranches, " deep"));
      branches_.push_back({name, false, !is_active()});
    } else if (branches_.size() == (files_.empty() ? 0 : files_.back().outer_branches)) {
      throw SyntaxError(name, concat("this #", name.text, " has no #if"));
    }
    if (name == "endif") return branches_.pop_back();
    Branch& current = branches_.back();
    current.is_active = !current.is_settled && is_taken(name, words);
    current.is_settled |= current.is_active;
  }

  bool is_taken(const Token& name, Tokens words) {
    if (name.text.ends_with("def")) return is_defined(named_macro(name, words)[0]) != name.text.ends_with("ndef");
    if (name == "else") return true;
    auto unread = words.begin();
    Expander expander(macros_, [&] { return unread == words.end() ? std::optional<Token>() : *unread++; });
    std::vector<Token> condition;
    while (std::optional<Token> token = expander.next()) {
      if (*token == "defined" || *token == "__has_include") {
        const std::vector<Token> operand = read_operand(expander, name);
        const bool answer = *token == "defined" ? is_defined(operand[0]) : has_header(name, operand);
        token = Token{.kind = Kind::number, .text = answer ? "1" : "0"};
      }
      condition.push_back(*token);
    }
    return holds(condition, name);
  }

  // One token, or those between parentheses.
  static std::vector<Token> read_operand(Expander& expander, const Token& directive) {
    std::optional<Token> token = expander.next_unexpanded();
    if (token && *token != "(") return {*token};
    std::vector<Token> operand;
    while ((token = expander.next_unexpanded()) && *token != ")") operand.push_back(*token);
    if (!token || operand.empty()) throw SyntaxError(directive, "this condition is malformed");
    return operand;
  }

  [[nodiscard]] bool is_defined(const Token& name) const {
    return macros_.find(name.text) != nullptr ||
           is_any_of(name, {"__has_include", "__FILE__", "__LINE__", "__COUNTER__"});
  }

  std::string header_spelling(const Token& directive, Tokens words) {
    std::string spelling = include_spelling(words);
    if (spelling.empty()) spelling = include_spelling(Expander::expand(macros_, words));
    if (spelling.empty()) throw SyntaxError(directive, "expected \"header\" or <header>");
    return spelling;
  }

  bool has_header(const Token& directive, Tokens words) {
    const std::string spelling = header_spelling(directive, words);
    return tree_.find(directive.file, spelling) || is_librarys(header_name(spelling));
  }

  std::optional<Token> include(const Token& directive, Tokens words) {
    const std::string spelling = header_spelling(directive, words);
    if (const std::optional<uint32_t> file =
            directive == "include" ? tree_.find(directive.file, spelling) : std::nullopt) {
      if (files_.size() > kMaxIncludeDepth) {
        throw SyntaxError(directive, concat("files may be included ", kMaxIncludeDepth, " deep"));
      }
      open(*file);
      return std::nullopt;
    }
    const Token token = macros_.make(Kind::include, spelling, directive);
    const std::string name = header_name(spelling);
    if (name == "assert.h" || name == "cassert") renew_assert();
    if (!is_librarys(name)) result_.missing_headers.push_back(token);
    return token;
  }

  std::optional<Token> pragma(const Token& place, Tokens words) {
    if (words.empty()) return std::nullopt;
    if (words[0] == "once") {
      read_once_.insert(place.file);
    } else if (is_any_of(words[0], {"push_macro", "pop_macro"}) && words.size() == 4 && words[2].text.size() > 2) {
      const std::string_view name = words[2].text.substr(1, words[2].text.size() - 2);
      words[0] == "push_macro" ? macros_.push(name) : macros_.pop(name);
    } else {
      const std::vector<Token> operands = Expander::expand(macros_, words.subspan(1));
      return macros_.make(Kind::pragma, concat(words[0].text, " ", spelling(operands)), place);
    }
    return std::nullopt;
  }

  void read_pragma_operator(Expander& expander, const Token& keyword) {
    const std::optional<Token> opener = expander.next();
    const std::optional<Token> operand = expander.next();
    if (!opener || *opener != "(" || !operand || operand->text.size() < 2 || !expander.next()) {
      throw SyntaxError(keyword, "_Pragma needs a string in parentheses");
    }
    std::string& text = result_.texts.emplace_back();
    for (size_t at = 1; at + 1 < operand->text.size(); ++at)
      text += operand->text[operand->text[at] == '\\' ? ++at : at];
    std::vector<Token> words = tokenize(text, keyword.file);
    for (Token& word : words) word.line = keyword.line;
    if (const std::optional<Token> token = pragma(keyword, words)) result_.tokens.push_back(*token);
  }

  static constexpr size_t kMaxBranches = 4 * kMaxNesting;

  SourceTree& tree_;
  int arch_;
  Preprocessed result_;
  Macros macros_;
  std::vector<Token> arch_macro_;
  std::vector<OpenFile> files_;
  std::vector<Branch> branches_;
  std::unordered_set<uint32_t> read_once_;
  int counter_ = 0;
};

}  // namespace

Preprocessed preprocess(SourceTree& tree, std::span<const uint32_t> top_files, int arch, Standard standard) {
  Preprocessor preprocessor(tree, arch, standard);
  preprocessor.read(top_files);
  return preprocessor.take_result();
}

std::string expand_after(SourceTree& tree, std::span<const uint32_t> top_files, int arch, Standard standard,
                         std::string_view text) {
  Preprocessor preprocessor(tree, arch, standard);
  preprocessor.read(top_files);
  return preprocessor.expand(text);
}

}  // namespace jitops::frontend
