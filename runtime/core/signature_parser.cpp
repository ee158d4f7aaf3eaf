// A recursive-descent parser for the grammar under "Signatures" in docs/kernels.md.
#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "core/error.hpp"
#include "core/signature.hpp"
#include "core/tensor.hpp"

namespace jitops {
namespace {

constexpr size_t kMaxSignatureBytes = 4096;
constexpr int kMaxNesting = 8;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_name_letter(char letter) {
  return is_digit(letter) || letter == '_' || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z');
}

bool is_literal_letter(char letter) {
  return is_name_letter(letter) || letter == '.' || letter == '-' || letter == '+';
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view subject, Signature& signature)
      : text_(text), subject_(subject), signature_(signature) {
    if (text.size() > kMaxSignatureBytes) {
      fail(ErrorKind::value, "a ", subject, " may have ", kMaxSignatureBytes, " bytes, got ", text.size());
    }
  }

  void parse_signature() {
    signature_.label = signature_.name = name("the operator's name");
    parameters(signature_.inputs, kMaxParameters);
    expect("->");
    in_outputs_ = true;
    parameters(signature_.outputs, kMaxOutputs);
    if (position() != text_.size()) refuse(position(), "expected the end of the signature");
    resolve_size_names();
  }

  std::vector<NamedSize> parse_extents(bool named) {
    in_extents_ = true;
    std::vector<NamedSize> extents;
    while (position() != text_.size()) {
      NamedSize& extent = extents.emplace_back();
      const size_t start = position();
      if (named) extent.name = name("an index's name");
      if (named && (signature_.declares(extent.name) || !declared_.insert(extent.name).second)) {
        refuse(start, concat(extent.name, " is declared twice"));
      }
      if (!named || accept(":")) whole_size(extent.size);
      if (!accept(",") && position() != text_.size()) refuse(position(), "expected ','");
    }
    return extents;
  }

 private:
  [[noreturn]] void refuse(size_t at, const std::string& problem) const {
    const size_t line_start = text_.substr(0, at).rfind('\n') + 1;
    const std::string_view line = text_.substr(line_start, text_.find('\n', at) - line_start);
    fail(ErrorKind::value, "bad ", subject_, " at column ", at - line_start + 1, ": ", problem, "\n  ", line, "\n  ",
         std::string(at - line_start, ' '), "^");
  }

  // Where the next token starts.
  size_t position() {
    cursor_ = std::min(text_.find_first_not_of(" \t\r\n", cursor_), text_.size());
    return cursor_;
  }

  bool accept(std::string_view token) {
    if (!text_.substr(position()).starts_with(token)) return false;
    cursor_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(position(), concat("expected '", token, "'"));
  }

  template <class Belongs>
  std::string_view take_while(const Belongs& belongs) {
    const size_t start = position();
    while (cursor_ < text_.size() && belongs(text_[cursor_])) ++cursor_;
    return text_.substr(start, cursor_ - start);
  }

  std::string name(std::string_view what) {
    const size_t start = position();
    const std::string_view word = take_while(is_name_letter);
    if (word.empty() || is_digit(word[0])) refuse(start, concat("expected ", what));
    return std::string(word);
  }

  void parameters(std::vector<Parameter>& list, size_t limit) {
    expect("(");
    while (list.empty() || !accept(")")) {
      if (list.size() == limit) refuse(position(), concat("more than ", limit, " parameters"));
      list.push_back(parameter());
      if (accept(")")) return;
      if (!accept(",")) refuse(position(), "expected ',' or ')'");
    }
  }

  Parameter parameter() {
    Parameter result;
    const size_t start = position();
    result.name = name("a parameter's name");
    if (!declared_.insert(result.name).second) refuse(start, concat(result.name, " is declared twice"));
    expect(":");

    const size_t type_start = position();
    result.is_list = accept("list[");
    type(result);
    if (result.is_list) {
      expect("]");
      has_input_list_ |= !in_outputs_;
      if (result.optional || result.shrinks || result.constant || result.default_value || result.has_ellipsis ||
          result.kind == Parameter::Kind::boolean) {
        refuse(type_start, "a list holds plain tensors, ints or floats");
      }
    }
    if (in_outputs_ && !signature_.outputs.empty() && (result.is_list || signature_.outputs[0].is_list)) {
      refuse(type_start, "a list must be the only output");
    }
    if (result.is_list && !has_input_list_) refuse(type_start, "no input is a list, so this one has no length");
    return result;
  }

  void type(Parameter& result) {
    const size_t start = position();
    std::string word = name("a type");
    if (accept("[")) {
      tensor_dtype(result, word, start);
      tensor_sizes(result);
      if (in_outputs_ && accept("=")) result.initial = initial_value(result);
      return;
    }
    if (in_outputs_) refuse(start, "an output must be a tensor, such as T[N]");
    result.constant = word == "const";
    if (result.constant) word = name("int, float or bool");
    result.kind = scalar_kind(word, start);
    if (accept("=")) result.default_value = literal(result.kind);
  }

  [[nodiscard]] Parameter::Kind scalar_kind(std::string_view type, size_t start) const {
    for (const auto kind : {Parameter::Kind::integer, Parameter::Kind::real, Parameter::Kind::boolean}) {
      if (to_text(kind) == type) return kind;
    }
    refuse(start, "expected int, float, bool or a tensor such as T[N]");
  }

  InitialValue initial_value(const Parameter& output) {
    const size_t start = position();
    InitialValue initial{.text = std::string(take_while(is_literal_letter))};
    const std::string word = lowercase(initial.text);
    initial.input = signature_.find_input(initial.text);
    if (initial.input) {
      const Parameter& input = signature_.inputs[*initial.input];
      if (input.kind == Parameter::Kind::tensor || input.is_list) {
        refuse(start, concat(input.name, " is not a scalar, so ", output.name, " cannot start at it"));
      }
    } else if (word == "true" || word == "false") {
      initial.literal = word == "true";
    } else if (const auto whole = parse_number<int64_t>(word)) {
      initial.literal = *whole;
    } else if (const auto real = parse_number<double>(word)) {
      initial.literal = *real;
    } else {
      refuse(start, "expected an initial value: a number, inf, -inf, nan or a scalar input");
    }
    return initial;
  }

  Scalar literal(Parameter::Kind kind) {
    const size_t start = position();
    const std::string word = lowercase(take_while(is_literal_letter));
    if (kind == Parameter::Kind::boolean && (word == "true" || word == "false")) return word == "true";
    if (const auto value = parse_number<int64_t>(word); value && kind == Parameter::Kind::integer) return *value;
    if (const auto value = parse_number<double>(word); value && kind == Parameter::Kind::real) {
      if (std::isfinite(*value)) return *value;
    }
    refuse(start, concat("expected a default of type ", to_text(kind)));
  }

  void tensor_dtype(Parameter& tensor, const std::string& type, size_t start) {
    tensor.dtype = dtype_named(type);
    if (tensor.dtype) return;
    // Otherwise a misspelt dtype, such as `float` or `int`, would silently become a variable.
    if (type[0] < 'A' || type[0] > 'Z') {
      refuse(start, concat("unknown dtype ", type, "; use a name such as float32, or a capitalised variable"));
    }
    if (in_outputs_ && !bound_dtypes_.contains(type)) refuse(start, concat("no required input has dtype ", type));
    tensor.dtype_variable = index_of(signature_.dtype_names, type, start);
  }

  void tensor_sizes(Parameter& tensor) {
    tensor.shrinks = in_outputs_ && accept("<=");
    while (!accept("]")) {
      if (!tensor.sizes.empty() && !accept(",")) refuse(position(), "expected ',' or ']'");
      const size_t start = position();
      if (tensor.sizes.size() == kMaxRank) refuse(start, concat("more than ", kMaxRank, " dimensions"));
      Size& size = tensor.sizes.emplace_back(Size{.text = "_"});
      if (tensor.sizes.size() == 1 && !tensor.shrinks && accept(kEllipsis)) {
        tensor.has_ellipsis = true;
        size.text = kEllipsis;
        size.terms = {{Size::Step::name, static_cast<int64_t>(index_of(signature_.size_names, size.text, start))}};
      } else if (in_outputs_ || !accept_wildcard()) {
        whole_size(size);
      }
    }
    if (tensor.shrinks && tensor.sizes.empty()) refuse(cursor_ - 1, "expected a size");
    tensor.optional = accept("?");
    if (tensor.optional && in_outputs_) find_switch(tensor);
    note_bindings(tensor);
  }

  void find_switch(Parameter& output) {
    const std::optional<size_t> input = signature_.find_input("want_" + output.name);
    if (!input || signature_.inputs[*input].kind != Parameter::Kind::boolean) {
      refuse(cursor_ - 1, concat("an optional output needs a bool input named want_", output.name));
    }
    output.wanted_by = *input;
  }

  bool accept_wildcard() {
    const size_t start = position();
    if (take_while(is_name_letter) == "_") return true;
    cursor_ = start;
    return false;
  }

  // Only a required input can be relied on to give a name its value.
  void note_bindings(const Parameter& tensor) {
    const bool binds = !in_outputs_ && !tensor.optional;
    if (binds && !tensor.dtype) bound_dtypes_.insert(signature_.dtype_names[tensor.dtype_variable]);
    for (const Size& size : tensor.sizes) {
      const std::optional<size_t> lone = size.lone_name();
      if (lone && binds) bound_sizes_.insert(*lone);
      for (const Size::Term& term : size.terms) {
        if (term.step != Size::Step::name) continue;
        if (!lone || in_outputs_) needed_sizes_.insert(term.value);
        if (!tensor.is_list) sizes_outside_lists_.insert(term.value);
      }
    }
  }

  void whole_size(Size& size) {
    const size_t start = position();
    sum(size, 0);
    size.text = trim(text_.substr(start, cursor_ - start));
    if (size.terms.size() > kMaxSizeTerms) refuse(start, concat("more than ", kMaxSizeTerms, " terms in a size"));
  }

  void sum(Size& size, int depth) {
    product(size, depth);
    while (true) {
      const bool adds = accept("+");
      if (!adds && !accept("-")) return;
      product(size, depth);
      size.terms.push_back({adds ? Size::Step::add : Size::Step::subtract});
    }
  }

  void product(Size& size, int depth) {
    factor(size, depth);
    while (true) {
      const bool multiplies = accept("*");
      if (!multiplies && !accept("//")) return;
      factor(size, depth);
      size.terms.push_back({multiplies ? Size::Step::multiply : Size::Step::divide});
    }
  }

  void factor(Size& size, int depth) {
    const size_t start = position();
    if (accept("(")) {
      if (depth == kMaxNesting) refuse(start, concat("more than ", kMaxNesting, " nested parentheses"));
      sum(size, depth + 1);
      expect(")");
    } else if (const std::string_view digits = take_while(is_digit); !digits.empty()) {
      const auto number = parse_number<int64_t>(digits);
      if (!number) refuse(start, "the number is too large");
      size.terms.push_back({Size::Step::number, *number});
    } else if (accept(kEllipsis)) {
      if (!in_extents_) refuse(start, "... may stand only alone, as a tensor's first dimension");
      size.terms.push_back(known_term(std::string(kEllipsis), start));
    } else if (in_extents_) {
      size.terms.push_back(known_term(name("a size"), start));
    } else {
      const size_t index = index_of(signature_.size_names, name("a size"), start);
      size.terms.push_back({Size::Step::name, static_cast<int64_t>(index)});
    }
  }

  Size::Term known_term(const std::string& word, size_t start) {
    if (word == "sizeof" && accept("(")) {
      const size_t inside = position();
      const auto variable = std::ranges::find(signature_.dtype_names, name("a dtype variable"));
      if (variable == signature_.dtype_names.end()) refuse(inside, "expected one of the signature's dtype variables");
      expect(")");
      return {Size::Step::bytes, variable - signature_.dtype_names.begin()};
    }
    const std::optional<size_t> input = signature_.find_input(word);
    const bool is_integer = input && signature_.inputs[*input].kind == Parameter::Kind::integer;
    if (!is_integer && std::ranges::count(signature_.size_names, word) == 0) {
      refuse(start, concat(word, " is neither an int nor a size of the signature"));
    }
    const size_t index = index_of(signature_.size_names, word, start);
    if (is_integer) signature_.inputs[*input].size_name = index;
    return {Size::Step::name, static_cast<int64_t>(index)};
  }

  size_t index_of(std::vector<std::string>& names, const std::string& wanted, size_t start) {
    const auto found = std::ranges::find(names, wanted);
    if (found != names.end()) return found - names.begin();
    if (names.size() == kMaxSizeNames) refuse(start, concat("more than ", kMaxSizeNames, " names"));
    if (!first_use_.emplace(wanted, start).second) refuse(start, concat(wanted, " is both a size and a dtype"));
    names.push_back(wanted);
    return names.size() - 1;
  }

  // Runs last, because a size may name an integer that is declared after it.
  void resolve_size_names() {
    for (const std::string& dtype : signature_.dtype_names) {
      if (declared_.contains(dtype)) refuse(first_use_[dtype], concat(dtype, " is both a dtype and a parameter"));
    }
    for (size_t index = 0; index < signature_.size_names.size(); ++index) {
      const std::string& size = signature_.size_names[index];
      const std::optional<size_t> input = signature_.find_input(size);
      if (input && signature_.inputs[*input].kind == Parameter::Kind::integer) {
        signature_.inputs[*input].size_name = index;
        if (signature_.inputs[*input].is_list && sizes_outside_lists_.contains(index))
          refuse(first_use_[size], concat(size, " is a list, so it can size only a list"));
      } else if (declared_.contains(size)) {
        refuse(first_use_[size], concat(size, " is not an int, so it cannot be a size"));
      } else if (needed_sizes_.contains(index) && !bound_sizes_.contains(index)) {
        refuse(first_use_[size], concat(size, " is neither an int nor a size of a required input"));
      }
    }
  }

  std::string_view text_;
  std::string_view subject_;
  Signature& signature_;
  size_t cursor_ = 0;
  bool in_extents_ = false;
  bool in_outputs_ = false;
  bool has_input_list_ = false;
  std::set<std::string> declared_;
  std::set<std::string> bound_dtypes_;
  std::set<size_t> bound_sizes_;
  std::set<size_t> needed_sizes_;
  std::set<size_t> sizes_outside_lists_;
  std::map<std::string, size_t> first_use_;
};

}  // namespace

Signature parse_signature(std::string_view text) {
  Signature signature;
  Parser(text, "signature", signature).parse_signature();
  return signature;
}

std::vector<NamedSize> parse_extents(Signature& signature, std::string_view text, std::string_view what, bool named) {
  return Parser(text, what, signature).parse_extents(named);
}

}  // namespace jitops
