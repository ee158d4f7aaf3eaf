// Works out the arguments of a derivative's rules. jitops/derivative.h says what their terms mean.
#pragma once

#include <ATen/ops/zeros_like.h>

#include <algorithm>

#include "jitops/torch/call.hpp"

namespace jitops::detail {

// For each input that was given, whether it needs a gradient.
using Wanted = std::vector<bool>;

inline bool is_wanted(int32_t input, const Wanted& wanted) {
  return static_cast<size_t>(input) < wanted.size() && wanted[static_cast<size_t>(input)];
}

inline bool is_wanted(const jitops_rule& rule, const Wanted& wanted) {
  return std::any_of(rule.targets, rule.targets + rule.target_count,
                     [&](int32_t target) { return is_wanted(target, wanted); });
}

// One rule's call, with the arguments that the forward pass knows.
struct Step {
  const jitops_rule* rule;
  Arguments arguments;
  bool is_wrong;

  // Adds those that only the backward pass knows.
  void complete(const Tensors& grads, const Wanted& wanted) {
    for (size_t place = 0; place < arguments.size(); ++place) {
      const jitops_term& term = rule->arguments[place];
      if (term.kind == JITOPS_TERM_GRADIENT) arguments[place] = grads[static_cast<size_t>(term.index)];
      if (term.kind == JITOPS_TERM_GRADIENTS) arguments[place] = grads;
      if (term.kind == JITOPS_TERM_WANTED) arguments[place] = is_wanted(term.index, wanted);
      if (term.kind == JITOPS_TERM_ZEROS) arguments[place] = at::zeros_like(arguments[place].toTensor());
    }
  }
};

struct ForwardPass {
  const Arguments& arguments;
  const Tensors& outputs;
  const Wanted& wanted;

  // None if it was left off, or is an absent tensor.
  [[nodiscard]] c10::IValue input(int32_t index) const {
    if (static_cast<size_t>(index) >= arguments.size()) return {};
    const c10::IValue& given = arguments[static_cast<size_t>(index)];
    return given.isTensor() && !given.toTensor().defined() ? c10::IValue() : given;
  }

  [[nodiscard]] at::Tensor first_of(int32_t index) const {
    const c10::IValue given = input(index);
    return (given.isList() ? given.toListRef()[0] : given).toTensor();
  }

  [[nodiscard]] bool lacks(const jitops_term& term) const {
    return term.kind == JITOPS_TERM_GRADIENT && input(term.detail).isBool() && !input(term.detail).toBool();
  }

  [[nodiscard]] c10::IValue value_of(const jitops_term& term) const {
    switch (term.kind) {
      case JITOPS_TERM_DEFAULT:
      case JITOPS_TERM_GRADIENT:
      case JITOPS_TERM_GRADIENTS:
      case JITOPS_TERM_WANTED: return {};
      case JITOPS_TERM_INPUT:
      case JITOPS_TERM_ZEROS:
        return term.detail < 0 || is_wanted(term.detail, wanted) ? input(term.index) : c10::IValue();
      case JITOPS_TERM_OUTPUT: return outputs[static_cast<size_t>(term.index)];
      case JITOPS_TERM_SIZE: return first_of(term.index).size(term.detail);
      case JITOPS_TERM_SIZES: {
        std::vector<int64_t> sizes;
        for (const at::Tensor& item : input(term.index).toTensorVector()) sizes.push_back(item.size(term.detail));
        return sizes;
      }
      case JITOPS_TERM_CHANNELS_LAST: return first_of(term.index).stride(1) == 1 && first_of(term.index).size(1) > 1;
      default: TORCH_CHECK(false, "jitops: a derivative needs newer headers; compile with the library's own");
    }
  }
};

inline std::vector<Step> steps_for(const Operator& op, const ForwardPass& pass) {
  std::vector<Step> steps;
  for (const jitops_rule& rule : op.rules()) {
    const c10::ArrayRef<jitops_term> terms(rule.arguments, rule.argument_count);
    const auto is_lacking = [&](const jitops_term& term) { return pass.lacks(term); };
    // NOLINTNEXTLINE(modernize-use-ranges): callers may have only C++17
    if (!is_wanted(rule, pass.wanted) || std::any_of(terms.begin(), terms.end(), is_lacking)) continue;
    steps.push_back({&rule, {}, !pass.input(rule.unless).isNone()});
    for (const jitops_term& term : terms) steps.back().arguments.push_back(pass.value_of(term));
  }
  return steps;
}

}  // namespace jitops::detail
