// Custom autograd functions. `forward` runs here, and the runtime then records its results as those of a Python
// function. That keeps all that was saved, so nothing on this side outlives a call.
#pragma once

#include "shims/python/function.h"
#include "shims/torch/guards.h"
#include "shims/torch/ivalue.h"
#include "shims/torch/tensor_methods.h"

namespace jitops::ext {
class AutogradCall;
}

// NOLINTBEGIN(*-identifier-naming, *-use-nodiscard, *-non-private-member-*): the names are torch's
namespace torch::autograd {

using IndexRange = std::pair<size_t, size_t>;

class AutogradContext {
 public:
  AutogradContext() = default;
  AutogradContext(const AutogradContext&) = delete;
  AutogradContext& operator=(const AutogradContext&) = delete;

  JITOPS_LAZY void save_for_backward(variable_list tensors) { to_save_ = std::move(tensors); }
  JITOPS_LAZY void mark_dirty(const variable_list& inputs) { dirty_ = inputs; }
  JITOPS_LAZY void mark_non_differentiable(const variable_list& outputs) { non_differentiable_ = outputs; }
  void set_materialize_grads(bool materializes) { materializes_ = materializes; }

  JITOPS_LAZY variable_list get_saved_variables() const {
    if (node_.get() == nullptr) return {};
    return jitops::ext::get_attribute<variable_list>(jitops::ext::pass(node_), "saved_tensors");
  }

  // The index counts only tensors.
  JITOPS_LAZY bool needs_input_grad(size_t index) const {
    JITOPS_CALLEE("autograd_needs_gradient");
    if (node_.get() != nullptr) return callee.call<bool>(node_, index);
    TORCH_CHECK_INDEX(index < inputs_.size(), "needs_input_grad: there is no tensor input number ", index);
    return is_recording_ && inputs_[index].requires_grad();
  }
  JITOPS_LAZY bool needs_input_grad(std::initializer_list<IndexRange> ranges) const {
    for (const IndexRange& range : ranges) {
      for (size_t index = range.first; index < range.second; ++index) {
        if (needs_input_grad(index)) return true;
      }
    }
    return false;
  }

  std::map<std::string, IValue> saved_data;

 private:
  friend class jitops::ext::AutogradCall;

  jitops::ext::Object node_;  // only in the backward pass, and the rest only in the forward one
  variable_list inputs_, to_save_, dirty_, non_differentiable_;
  bool is_recording_ = false;
  bool materializes_ = true;
};

}  // namespace torch::autograd
// NOLINTEND(*-identifier-naming, *-use-nodiscard, *-non-private-member-*)

namespace jitops::ext {

// One use of a function. Only the list of arguments and the two passes depend on its class.
class AutogradCall {
 public:
  using Context = torch::autograd::AutogradContext;
  using Tensors = torch::autograd::variable_list;
  using Backward = Tensors (*)(Context*, Tensors&);

  // What there is one of for each class. `function` is made on first use.
  struct Class {
    const char* (*signature)();
    Backward backward;
    std::atomic<jitops_ext_object*> function;
  };

  // As in torch, a std::vector of tensors is not looked into, and so gets no gradients.
  template <class T>
  void note_argument(const T& argument) {
    if constexpr (std::is_same_v<T, at::TensorList>) {
      for (const at::Tensor& each : argument) note_argument(each);
    } else if constexpr (std::is_same_v<T, std::optional<at::Tensor>>) {
      argument && argument->defined() ? note_argument(*argument) : note_argument(nullptr);
    } else {
      if constexpr (std::is_same_v<T, at::Tensor>) context_.inputs_.push_back(argument);
      are_tensors_ += static_cast<char>(std::is_same_v<T, at::Tensor>);
    }
  }

  template <class Forward>
  auto run_without_grad(const Forward& forward) {
    context_.is_recording_ = swap_grad_mode(false);
    const auto restore = c10::make_scope_exit([&] { swap_grad_mode(context_.is_recording_); });
    return forward(&context_);
  }

  JITOPS_LAZY [[gnu::noinline]] Tensors record(Class& of, at::TensorList outputs) const {
    JITOPS_CALLEE("autograd_record");
    Items items;
    return callee.apply<Tensors>({pointer_value(JITOPS_EXT_OBJECT, function_of(of)), pass(context_.inputs_),
                                  pointer_value(JITOPS_EXT_BOOLS, are_tensors_.data(), are_tensors_.size()),
                                  pass(outputs), pass(context_.to_save_), pass(context_.dirty_),
                                  pass(context_.non_differentiable_), pass(context_.materializes_),
                                  to_value(context_.saved_data, items)});
  }

 private:
  JITOPS_LAZY static bool swap_grad_mode(bool enabled) {
    JITOPS_CALLEE("autograd_swap_grad_mode");
    return callee.apply<bool>({pass(enabled)});
  }

  JITOPS_LAZY static void run_backward(void* of, const Value* arguments, jitops_ext_call* call) {
    Context context;
    context.node_ = Object::borrow(arguments[0].as.object);
    context.saved_data = Convert<decltype(context.saved_data)>::from(arguments[1]);
    Tensors incoming = Convert<Tensors>::from(arguments[2]);
    const Tensors outgoing = static_cast<Class*>(of)->backward(&context, incoming);
    finish(call, std::tie(outgoing, context.saved_data));
  }

  // No lock is held, since Python may let another thread in. If two make a function, both work.
  JITOPS_LAZY static jitops_ext_object* function_of(Class& of) {
    if (jitops_ext_object* known = of.function.load()) return known;
    std::string_view name = of.signature();
    name.remove_prefix(name.find("T = ") + 4);
    name.remove_suffix(1);
    JITOPS_CALLEE("autograd_function");
    const Object function = callee.apply<Object>({pass(name)});
    const jitops_ext_parameter parameters[]{{"node", "object", nullptr},
                                            {"saved_data", "dict[str,any]", nullptr},
                                            {"gradients", "list[optional[Tensor]]", nullptr}};
    const auto run = [](void* closure, const Value* arguments, jitops_ext_call* call) {
      run_guarded(call, run_backward<>, closure, arguments);
    };
    const jitops_ext_binding binding{sizeof binding, "run_backward", nullptr, parameters, 3, 3, "any", run, &of};
    check(table().define(function.get(), &binding));
    table().retain(function.get());
    return of.function = function.get();
  }

  Context context_;
  std::string are_tensors_;  // 0 or 1 for each gradient that `backward` must return
};

// It ends with "T = NAME]".
template <class T>
const char* signature_naming() {
  return __PRETTY_FUNCTION__;
}

}  // namespace jitops::ext

// NOLINTBEGIN(*-identifier-naming): the names are torch's
namespace torch::autograd {

template <class T>
struct Function {  // NOLINT(bugprone-crtp-constructor-accessibility)
  static constexpr bool is_traceable = false;

  template <class Derived = T, class... Arguments>
  static auto apply(Arguments&&... arguments) -> decltype(Derived::forward(nullptr, std::declval<Arguments>()...)) {
    jitops::ext::AutogradCall call;
    (call.note_argument(arguments), ...);
    const auto outputs = call.run_without_grad(
        [&](AutogradContext* context) { return T::forward(context, std::forward<Arguments>(arguments)...); });
    if constexpr (std::is_same_v<decltype(outputs), const Variable>) {
      return call.record(jitops_class, outputs)[0];
    } else {
      return call.record(jitops_class, outputs);
    }
  }

 private:
  static variable_list jitops_backward(AutogradContext* context, variable_list& gradients) {
    return T::backward(context, gradients);
  }

  static inline jitops::ext::AutogradCall::Class jitops_class{jitops::ext::signature_naming<T>, jitops_backward, {}};
};

JITOPS_LAZY bool any_variable_requires_grad(const variable_list& tensors) {
  return std::any_of(tensors.begin(), tensors.end(), [](const Variable& each) { return each.requires_grad(); });
}

JITOPS_LAZY void increment_version(const at::Tensor& tensor) {
  JITOPS_CALLEE("autograd_increment_version");
  callee.call<void>(tensor);
}

JITOPS_LAZY variable_list grad(const variable_list& outputs, const variable_list& inputs,
                               const variable_list& gradients = {}, std::optional<bool> retain_graph = std::nullopt,
                               bool create_graph = false, bool allow_unused = false) {
  JITOPS_CALLEE("autograd_grad_");
  return callee.call<variable_list>(outputs, inputs, gradients, retain_graph, create_graph, allow_unused);
}

JITOPS_LAZY void backward(const variable_list& outputs, const variable_list& gradients = {},
                          std::optional<bool> retain_graph = std::nullopt, bool create_graph = false,
                          const variable_list& inputs = {}) {
  JITOPS_CALLEE("autograd_backward_");
  callee.call<void>(outputs, gradients, retain_graph, create_graph, inputs);
}

}  // namespace torch::autograd
// NOLINTEND(*-identifier-naming)
