// Calls any operator, with no autograd: torch's values go in, and tensors or a c10::Error come out.
#pragma once

#include <ATen/TracerMode.h>
#include <ATen/core/ivalue.h>
#include <c10/core/GradMode.h>

#include <forward_list>

#include "jitops/derivative.h"
#include "jitops/torch/host.hpp"

namespace jitops::detail {

// In the order of the operator's signature. An undefined tensor is an absent one.
using Arguments = std::vector<c10::IValue>;

inline void check(jitops_status status) {
  TORCH_CHECK_VALUE(status != JITOPS_VALUE_ERROR, jitops_last_error());
  TORCH_CHECK_TYPE(status != JITOPS_TYPE_ERROR, jitops_last_error());
  TORCH_CHECK_INDEX(status != JITOPS_INDEX_ERROR, jitops_last_error());
  TORCH_CHECK_WITH(OutOfMemoryError, status != JITOPS_MEMORY_ERROR, jitops_last_error());
  TORCH_CHECK(status == JITOPS_OK, jitops_last_error());
}

// Finding one takes a search and a lock, so each function keeps its own in a static variable.
struct Operator {
  explicit Operator(const char* given) : name(given) { check(jitops_find(name, &handle)); }
  explicit Operator(const jitops_rule& rule) : name(rule.name), handle(rule.op) {}

  [[nodiscard]] c10::ArrayRef<jitops_rule> rules() const {
    const jitops_rule* first = nullptr;
    size_t count = 0;
    check(jitops_derivative(handle, &first, &count));
    return {first, count};
  }

  const char* name;
  const jitops_op* handle = nullptr;
};

// Turns arguments into the C API's, and owns what those point to.
class Importer {
 public:
  explicit Importer(const char* name) : name_(name) {}

  std::vector<jitops_value> values(c10::ArrayRef<c10::IValue> arguments) {
    std::vector<jitops_value> imported;
    imported.reserve(arguments.size());
    for (const c10::IValue& argument : arguments) imported.push_back(value(argument));
    return imported;
  }

  // That of any tensor, since the runtime refuses a mixture.
  [[nodiscard]] jitops_device device() const {
    return views_.empty() ? jitops_device{JITOPS_CPU, 0} : views_.front().second.device;
  }

 private:
  jitops_value value(const c10::IValue& argument) {
    jitops_value imported{};
    if (argument.isNone()) return imported;
    if (argument.isTensor()) {
      if (!argument.toTensor().defined()) return imported;
      imported.kind = JITOPS_VALUE_TENSOR;
      imported.as.tensor = view(argument.toTensor());
    } else if (argument.isList()) {
      const std::vector<jitops_value>& items = lists_.emplace_front(values(argument.toListRef()));
      imported.kind = JITOPS_VALUE_LIST;
      imported.count = static_cast<int32_t>(items.size());
      imported.as.items = items.data();
    } else if (argument.isDouble()) {
      imported.kind = JITOPS_VALUE_FLOAT;
      imported.as.real = argument.toDouble();
    } else {
      imported.kind = argument.isBool() ? JITOPS_VALUE_BOOL : JITOPS_VALUE_INT;
      imported.as.integer = argument.isBool() ? static_cast<int64_t>(argument.toBool()) : argument.toInt();
    }
    return imported;
  }

  jitops_tensor* view(const at::Tensor& given) {
    TORCH_CHECK_TYPE(given.layout() == at::kStrided && !given.is_nested(), name_, ": tensors must be dense, got ",
                     given.is_nested() ? "a nested one" : c10::str(given.layout()));
    TORCH_CHECK_VALUE(given.is_cpu() || given.is_cuda(), name_, ": tensors must be on the CPU or a CUDA device, got ",
                      given.device());
    // A lazily negated tensor's memory holds the wrong sign, and one of autograd's known zeros has no memory.
    auto& [tensor, view] =
        views_.emplace_front(given.is_neg() || given._is_zerotensor() ? given.clone() : given, jitops_tensor{});
    view.dtype = dtype_of(tensor);
    view.data = const_cast<void*>(tensor.const_data_ptr());
    view.device = tensor.is_cuda() ? jitops_device{JITOPS_CUDA, static_cast<int32_t>(tensor.get_device())}
                                   : jitops_device{JITOPS_CPU, 0};
    view.ndim = static_cast<int32_t>(tensor.dim());
    view.shape = const_cast<int64_t*>(tensor.sizes().data());
    view.strides = const_cast<int64_t*>(tensor.strides().data());
    return &view;
  }

  [[nodiscard]] jitops_dtype dtype_of(const at::Tensor& tensor) const {
    for (const auto& [type, numbers] : kDtypes) {
      if (type == tensor.scalar_type()) return numbers;
    }
    C10_THROW_ERROR(TypeError, c10::str(name_, ": a tensor has the unsupported dtype ", tensor.scalar_type()));
  }

  const char* name_;
  std::forward_list<std::pair<at::Tensor, jitops_tensor>> views_;
  std::forward_list<std::vector<jitops_value>> lists_;
};

inline Tensors call(const Operator& op, const Arguments& arguments) {
  // A trace would record the allocation of the outputs, and not what fills them.
  TORCH_CHECK(!at::tracer::impl::is_dispatch_enabled(), op.name, ": the C++ adapter cannot be traced");
  const c10::NoGradGuard no_grad;
  Importer importer(op.name);
  const std::vector<jitops_value> values = importer.values(arguments);
  Host host(importer.device());
  jitops_status status = host.call(op.handle, values, at::globalContext().deterministicAlgorithms());
  if (status == JITOPS_NONDETERMINISTIC_ERROR) {
    TORCH_CHECK(at::globalContext().deterministicAlgorithmsWarnOnly(), jitops_last_error(),
                "; pass warn_only to setDeterministicAlgorithms to allow it");
    TORCH_WARN(jitops_last_error());
    status = host.call(op.handle, values, false);
  }
  check(status);
  return host.take_outputs();
}

}  // namespace jitops::detail
