#include "dispatch/derivative.hpp"

#include <algorithm>
#include <deque>
#include <map>

#include "core/error.hpp"

namespace jitops {
namespace {

constexpr int32_t kNothing = -1;
constexpr jitops_term kDefault{JITOPS_TERM_DEFAULT, kNothing, kNothing};

int32_t place_of(std::string_view name, const std::vector<Parameter>& parameters) {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? kNothing : static_cast<int32_t>(found - parameters.begin());
}

int32_t input_of(const Signature& signature, std::string_view name) {
  const int32_t place = place_of(name, signature.inputs);
  if (place == kNothing) fail(ErrorKind::value, signature.name, " has no input named '", name, "'");
  return place;
}

// A size is read from the first tensor that has it and cannot be absent.
jitops_term size_named(const Signature& own, std::string_view name) {
  for (const Parameter& input : own.inputs) {
    for (size_t axis = 0; axis < input.sizes.size() && !input.optional; ++axis) {
      const std::optional<size_t> size = input.sizes[axis].lone_name();
      if (size && own.size_names[*size] == name) {
        return {JITOPS_TERM_SIZE, input_of(own, input.name), static_cast<int32_t>(axis)};
      }
    }
  }
  fail(ErrorKind::value, "'", name, "' is no input, output, gradient or size");
}

jitops_term property_of(int32_t input, std::string_view property) {
  if (property == "is_channels_last") return {JITOPS_TERM_CHANNELS_LAST, input, kNothing};
  if (property == "zeros") return {JITOPS_TERM_ZEROS, input, kNothing};
  const bool is_sizes = take_until(property, '[') == "sizes";
  const std::optional<int32_t> axis = parse_number<int32_t>(take_until(property, ']'));
  if (!is_sizes || !axis) fail(ErrorKind::value, "a tensor has only .is_channels_last, .zeros and .sizes[AXIS]");
  return {JITOPS_TERM_SIZES, input, *axis};
}

jitops_term term_of(const Signature& own, std::string_view text) {
  if (const auto words = split(text, " "); words.size() == 3 && words[1] == "if") {
    return {JITOPS_TERM_INPUT, input_of(own, words[0]), input_of(own, words[2])};
  }
  const std::string_view name = take_until(text, '.');
  if (!text.empty()) return property_of(input_of(own, name), text);
  if (name == "none") return kDefault;
  if (own.find_input(name)) return {JITOPS_TERM_INPUT, input_of(own, name), kNothing};
  for (const Parameter& output : own.outputs) {
    const int32_t place = place_of(output.name, own.outputs);
    if (name == output.name) return {JITOPS_TERM_OUTPUT, place, kNothing};
    if (name == "grad_" + output.name) {
      return {output.is_list ? JITOPS_TERM_GRADIENTS : JITOPS_TERM_GRADIENT, place,
              output.optional ? static_cast<int32_t>(output.wanted_by) : kNothing};
    }
  }
  return size_named(own, name);
}

// Owns what a jitops_rule points to.
class Rule {
 public:
  Rule(const Signature& own, std::string_view text) {
    for (const std::string_view name : split(take_until(text, '='), ", ")) {
      targets_.push_back(name == "_" ? kNothing : input_of(own, name));
    }
    called_ = &find_operator(trim(take_until(text, '(')));
    if (targets_.size() != called_->signature.outputs.size()) fail(ErrorKind::value, "each output needs one target");
    bind(own, split(take_until(text, ')'), ","));
    if (const auto words = split(text, " "); !words.empty()) {
      if (words.size() != 2 || words[0] != "unless") fail(ErrorKind::value, "only 'unless NAME' may follow the call");
      unless_ = input_of(own, words[1]);
    }
  }

  [[nodiscard]] jitops_rule view() const {
    return {.op = reinterpret_cast<const jitops_op*>(called_),
            .name = called_->signature.name.c_str(),
            .arguments = arguments_.data(),
            .argument_count = arguments_.size(),
            .targets = targets_.data(),
            .target_count = targets_.size(),
            .unless = unless_};
  }

 private:
  void bind(const Signature& own, std::vector<std::string_view> given) {
    const Signature& called = called_->signature;
    const bool passes_rest = !given.empty() && trim(given.back()) == "...";
    if (passes_rest) given.pop_back();
    for (const Parameter& input : called.inputs) {
      arguments_.push_back(passes_rest && own.find_input(input.name) ? term_of(own, input.name) : kDefault);
    }
    for (size_t place = 0; place < given.size(); ++place) {
      std::string_view text = given[place];
      const size_t input =
          text.find('=') == std::string_view::npos ? place : input_of(called, trim(take_until(text, '=')));
      arguments_.at(input) = term_of(own, trim(text));
    }
    for (size_t output = 0; output < targets_.size(); ++output) {
      const Parameter& result = called.outputs[output];
      if (result.optional) arguments_[result.wanted_by] = {JITOPS_TERM_WANTED, targets_[output], kNothing};
    }
  }

  const Operator* called_ = nullptr;
  std::vector<jitops_term> arguments_;
  std::vector<int32_t> targets_;
  int32_t unless_ = kNothing;
};

struct Table {
  std::deque<Rule> owned;
  std::map<const Operator*, std::vector<jitops_rule>> rules;

  Table() {
    for (const Operator& op : builtin_operators()) {
      for (const std::string_view text : op.derivative) {
        try {
          rules[&op].push_back(owned.emplace_back(op.signature, text).view());
        } catch (const std::exception& error) {
          fail(ErrorKind::value, op.signature.name, "'s rule '", text, "': ", error.what());
        }
      }
    }
  }
};

}  // namespace

std::span<const jitops_rule> rules_of(const Operator& op) {
  if (op.derivative.empty()) return {};  // as for users' operators, which need not wait for the table
  static const Table& table = *new Table;
  const auto found = table.rules.find(&op);
  return found == table.rules.end() ? std::span<const jitops_rule>() : found->second;
}

}  // namespace jitops
