// One autograd function for every operator. It applies the operator's rules, which call operators in turn, so a
// derivative is differentiable if those are.
#pragma once

#include <torch/csrc/autograd/custom_function.h>

#include "jitops/torch/rules.hpp"

namespace jitops::detail {

inline Tensors differentiable(const Operator& op, const Arguments& arguments);

class Recorded : public torch::autograd::Function<Recorded> {
 public:
  // A tensor that requires a gradient.
  struct Edge {
    size_t input;
    size_t item;  // within a list
  };

  struct Call : torch::CustomClassHolder {
    explicit Call(const Operator& called) : op(called) {}

    Operator op;
    Tensors outputs;
    std::vector<Step> steps;
    std::vector<Edge> edges;
    size_t input_count = 0;
  };

  // The operator has run by now, so this only hands its results to autograd. That must hold the saved tensors too: it
  // checks them for changes in place, and frees them after the pass.
  static Tensors forward(torch::autograd::AutogradContext* context, at::TensorList /*edges*/,
                         const c10::intrusive_ptr<Call>& call) {
    Tensors saved;
    for_each_tensor(call->steps,
                    [&](c10::IValue& tensor) { saved.push_back(std::exchange(tensor, at::Tensor()).toTensor()); });
    context->save_for_backward(std::move(saved));
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    return std::exchange(call->outputs, {});
  }

  static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& grads) {
    const auto capsule = context->saved_data.at("call").toCapsule();
    const auto& call = static_cast<const Call&>(*capsule);
    TORCH_CHECK_NOT_IMPLEMENTED(!call.op.rules().empty(), call.op.name, ": this operator has no derivative");
    Wanted wanted(call.input_count);
    for (size_t edge = 0; edge < call.edges.size(); ++edge) {
      if (context->needs_input_grad(edge)) wanted[call.edges[edge].input] = true;
    }
    std::vector<Step> steps = call.steps;
    const Tensors saved = context->get_saved_variables();
    size_t next = 0;
    for_each_tensor(steps, [&](c10::IValue& tensor) { tensor = saved[next++]; });

    Tensors gradients(call.edges.size() + 1);  // the last is for `call`
    for (Step& step : steps) {
      if (!is_wanted(*step.rule, wanted)) continue;
      const std::string_view name = call.op.name;
      TORCH_CHECK_NOT_IMPLEMENTED(!step.is_wrong, name.substr(0, name.rfind("_backward")),
                                  ": derivatives beyond the second are not supported");
      step.complete(grads, wanted);
      add_results(*step.rule, differentiable(Operator(*step.rule), step.arguments), call.edges, wanted, gradients);
    }
    return gradients;
  }

 private:
  template <class Visit>
  static void for_each_tensor(std::vector<Step>& steps, const Visit& visit) {
    for (Step& step : steps) {
      for (c10::IValue& argument : step.arguments) {
        if (argument.isTensor()) visit(argument);
      }
    }
  }

  static void add_results(const jitops_rule& rule, const Tensors& results, const std::vector<Edge>& edges,
                          const Wanted& wanted, Tensors& gradients) {
    for (size_t edge = 0; edge < edges.size(); ++edge) {
      const auto [input, item] = edges[edge];
      for (size_t output = 0; output < rule.target_count; ++output) {
        if (rule.targets[output] != static_cast<int32_t>(input) || !wanted[input]) continue;
        const at::Tensor& term = results[output + item];  // a list is its operator's only output
        gradients[edge] = gradients[edge].defined() ? gradients[edge].add(term) : term;
      }
    }
  }
};

// If the operator has no derivative, a backward pass that reaches it fails, where it would otherwise miss a term.
inline Tensors differentiable(const Operator& op, const Arguments& arguments) {
  Tensors outputs = call(op, arguments);
  Tensors tracked;
  std::vector<Recorded::Edge> edges;
  const auto track = [&](const c10::IValue& value, size_t input, size_t item) {
    if (!value.isTensor() || !value.toTensor().defined()) return;
    // torch would drop the tangent, and report a derivative of zero.
    TORCH_CHECK_NOT_IMPLEMENTED(!value.toTensor()._fw_grad(0).defined(), op.name,
                                ": forward-mode derivatives are not supported; use reverse mode");
    if (!c10::GradMode::is_enabled() || !value.toTensor().requires_grad()) return;
    tracked.push_back(value.toTensor());
    edges.push_back({input, item});
  };
  for (size_t input = 0; input < arguments.size(); ++input) {
    const c10::IValue& given = arguments[input];
    const c10::ArrayRef<c10::IValue> items = given.isList() ? given.toListRef() : c10::ArrayRef(given);
    for (size_t item = 0; item < items.size(); ++item) track(items[item], input, item);
  }
  if (edges.empty()) return outputs;

  Wanted wanted(arguments.size());
  for (const Recorded::Edge& edge : edges) wanted[edge.input] = true;
  const auto recorded = c10::make_intrusive<Recorded::Call>(op);
  recorded->steps = steps_for(op, {arguments, outputs, wanted});
  recorded->outputs = std::move(outputs);
  recorded->edges = std::move(edges);
  recorded->input_count = arguments.size();
  return Recorded::apply(at::TensorList(tracked), recorded);
}

}  // namespace jitops::detail
