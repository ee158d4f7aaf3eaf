// An operator's signature: the one source of its validation, output shapes, schema and fake kernel.
//
//   name(x: T[N, C], ids: int64[N]?, gain: float = 1, size: const int = 7) -> (y: T[N, size, C // 2])
//   name(x: T[..., C]) -> (largest: T[...] = -inf)
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/dtype.hpp"
#include "core/json.hpp"

namespace jitops {

// These bound the state of a call, which therefore needs no heap.
inline constexpr size_t kMaxParameters = 32;
inline constexpr size_t kMaxOutputs = 8;
inline constexpr size_t kMaxListLength = kMaxOutputs;  // each item of a list is an output
inline constexpr size_t kMaxSizeNames = 48;
inline constexpr size_t kMaxSizeTerms = 32;

// Any number of leading dimensions. As a size, it is their product.
inline constexpr std::string_view kEllipsis = "...";

using Scalar = std::variant<int64_t, double, bool>;

// One dimension of a tensor, as an expression in postfix order.
struct Size {
  enum class Step : uint8_t { number, name, bytes, add, subtract, multiply, divide };
  struct Term {
    Step step;
    int64_t value = 0;  // the number, or an index into Signature::size_names or, for sizeof, dtype_names

    bool operator==(const Term&) const = default;
  };

  std::vector<Term> terms;  // none for `_`, which is any size
  std::string text;

  // The name's index, if the size is nothing but a name.
  [[nodiscard]] std::optional<size_t> lone_name() const {
    if (terms.size() == 1 && terms[0].step == Step::name) return terms[0].value;
    return std::nullopt;
  }
};

// What an output holds before the kernel runs, if not zero.
struct InitialValue {
  Scalar literal;
  std::optional<size_t> input;  // the scalar input that gives it instead
  std::string text;
};

struct Parameter {
  enum class Kind : uint8_t { tensor, integer, real, boolean };

  std::string name;
  Kind kind = Kind::tensor;
  bool is_list = false;  // all the lists of one call have the same length

  std::optional<Dtype> dtype;  // empty for a variable
  size_t dtype_variable = 0;   // an index into Signature::dtype_names
  std::vector<Size> sizes;
  bool has_ellipsis = false;  // then sizes[0] is the ellipsis
  bool optional = false;
  size_t wanted_by = 0;  // for an optional output, the index of the bool input `want_NAME`
  bool shrinks = false;  // an output written `[<=N]`: the operator says how many rows it filled
  std::optional<InitialValue> initial;

  bool constant = false;
  std::optional<Scalar> default_value;
  std::optional<size_t> size_name;  // set if a size refers to this integer
};

struct Signature;

// Throws a value error that points at the offending column.
Signature parse_signature(std::string_view text);

struct Signature {
  std::string name;
  std::string label;  // what messages call it
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<std::string> size_names;
  std::vector<std::string> dtype_names;

  Signature() = default;
  Signature(const std::convertible_to<std::string_view> auto& text) : Signature(parse_signature(text)) {}

  // Inline, so that a literal name is compared without a call. Every operator looks up several in each of its calls.
  [[nodiscard]] std::optional<size_t> find_input(std::string_view input_name) const {
    for (const Parameter& input : inputs) {
      if (input.name == input_name) return &input - inputs.data();
    }
    return std::nullopt;
  }

  // Whether an argument, size or dtype variable has this name.
  [[nodiscard]] bool declares(std::string_view any_name) const;

  // The parameter that an output belongs to, counting the items of a list one by one.
  [[nodiscard]] const Parameter& output_at(size_t index) const { return outputs[outputs[0].is_list ? 0 : index]; }
};

// An item of a list such as "n, i: H // 2" or "N, C * sizeof(T)". Its size has no terms if it is only a name.
struct NamedSize {
  std::string name;
  Size size;
};

// Parses sizes in a signature's terms; `what` names them in errors. An int argument that they use becomes a size.
std::vector<NamedSize> parse_extents(Signature& signature, std::string_view text, std::string_view what, bool named);

std::string_view to_text(Parameter::Kind kind);

// What a framework needs to build its schema and to work out shapes from symbolic sizes.
Json describe(const Signature& signature, const std::vector<std::string>& unread = {});

}  // namespace jitops
