// One autograd function for every operator. A derivative calls operators in turn, so it is differentiable if they are.
#pragma once

#include <torch/csrc/autograd/custom_function.h>

#include <functional>

#include "jitops/torch/call.hpp"

namespace jitops::detail {

// Inputs are counted among a call's tensors alone: absent ones too, and those of a list one by one.
struct Backward {
  Tensors grads;  // of the outputs
  Tensors saved;
  std::vector<bool> wanted;  // for each input
};

struct Derivative {
  // `compute` must capture no tensor: only these are checked for changes in place, and freed after the pass.
  Tensors saved;

  // Returns the gradients of the first inputs. Those that are not wanted may be anything.
  std::function<Tensors(const Backward&)> compute;
};

class Recorded : public torch::autograd::Function<Recorded> {
 public:
  struct Call : torch::CustomClassHolder {
    Tensors outputs;
    Derivative derivative;
    size_t input_count = 0;
    std::vector<size_t> edges;  // the inputs that require a gradient
  };

  // The operator has run by now, so this only hands its results to autograd.
  static Tensors forward(torch::autograd::AutogradContext* context, at::TensorList /*edges*/,
                         const c10::intrusive_ptr<Call>& call) {
    context->save_for_backward(std::exchange(call->derivative.saved, {}));
    context->saved_data["call"] = c10::IValue::make_capsule(call);
    return std::exchange(call->outputs, {});
  }

  static Tensors backward(torch::autograd::AutogradContext* context, const Tensors& grads) {
    const auto capsule = context->saved_data.at("call").toCapsule();
    const auto& call = static_cast<const Call&>(*capsule);
    Backward pass{grads, context->get_saved_variables(), std::vector<bool>(call.input_count)};
    for (size_t edge = 0; edge < call.edges.size(); ++edge) {
      pass.wanted[call.edges[edge]] = context->needs_input_grad(edge);
    }
    Tensors found = call.derivative.compute(pass);
    found.resize(call.input_count);
    Tensors gradients;
    for (const size_t input : call.edges) gradients.push_back(pass.wanted[input] ? found[input] : at::Tensor());
    gradients.emplace_back();  // for `call`
    return gradients;
  }
};

inline Tensors tensors_among(const Arguments& arguments) {
  Tensors tensors;
  for (const c10::IValue& argument : arguments) {
    if (argument.isTensor()) tensors.push_back(argument.toTensor());
    if (!argument.isTensorList()) continue;
    for (const c10::IValue& item : argument.toListRef()) tensors.push_back(item.toTensor());
  }
  return tensors;
}

// `derive` runs only if a gradient is needed, and after the runtime has checked the arguments.
inline Tensors differentiable(const char* name, const Arguments& arguments, c10::function_ref<Derivative()> derive) {
  Tensors outputs = call(name, arguments);
  const Tensors inputs = tensors_among(arguments);
  Tensors tracked;
  std::vector<size_t> edges;
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (!inputs[input].defined()) continue;
    // torch would drop the tangent, and report a derivative of zero.
    TORCH_CHECK_NOT_IMPLEMENTED(!inputs[input]._fw_grad(0).defined(), name,
                                ": forward-mode derivatives are not supported; use reverse mode");
    if (!c10::GradMode::is_enabled() || !inputs[input].requires_grad()) continue;
    tracked.push_back(inputs[input]);
    edges.push_back(input);
  }
  if (edges.empty()) return outputs;

  const auto recorded = c10::make_intrusive<Recorded::Call>();
  recorded->outputs = std::move(outputs);
  recorded->derivative = derive();
  recorded->input_count = inputs.size();
  recorded->edges = std::move(edges);
  return Recorded::apply(at::TensorList(tracked), recorded);
}

// A backward pass that reaches it fails, where it would otherwise miss a term.
inline Derivative refusal(const char* name, const char* reason) {
  return {{}, [=](const Backward&) -> Tensors { C10_THROW_ERROR(NotImplementedError, c10::str(name, ": ", reason)); }};
}

inline Tensors without_derivative(const char* name, const Arguments& arguments) {
  return differentiable(name, arguments, [&] { return refusal(name, "this operator has no derivative"); });
}

}  // namespace jitops::detail
