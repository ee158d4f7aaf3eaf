// torch.ops.adapter.run(name, tensors) makes the C++ call that test_libtorch.py knows by that name.
#include <ATen/ops/_efficientzerotensor.h>

#include <jitops/torch.hpp>
#include <map>

namespace {

using namespace jitops;
using Tensors = std::vector<at::Tensor>;

Tensors listed(const at::Tensor& result) { return {result}; }

template <class... Results>
Tensors listed(const std::tuple<Results...>& results) {
  return std::apply([](const auto&... each) { return Tensors{each...}; }, results);
}

#define CALL(name, ...) {name, [](const Tensors& t) { return listed(__VA_ARGS__); }}

const std::map<std::string, Tensors (*)(const Tensors&)> calls{
#include "calls.inc"  // test_libtorch.py writes it, from tests/ops/*/cases.py

    // The dispatcher would resolve these two kinds of tensor on the way here.
    CALL("negated input", roi_align(t[0]._neg_view(), t[1], 2)),
    CALL("zero input", roi_align(at::_efficientzerotensor(t[0].sizes(), t[0].options()), t[1], 2)),

    CALL("undefined input", roi_align({}, t[0], 2)),
    CALL("unknown mode", grid_sample(t[0], t[0], "cubic")),
    CALL("huge output", roi_align(t[0].expand({-1, 1 << 14, -1, -1}), t[1], 1 << 10)),
};

Tensors run(const std::string& name, at::TensorList tensors) {
  if (name != "register_torchvision_ops") return calls.at(name)(tensors.vec());
  register_torchvision_ops();
  return {};
}

}  // namespace

// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the linker and torch choose these names
extern "C" jitops_status __real_jitops_call(const jitops_op*, const jitops_value*, size_t, jitops_tensor* const*,
                                            const jitops_host*);

// Only a GPU refuses a deterministic call. This makes the CPU refuse one that a GPU would.
extern "C" jitops_status __wrap_jitops_call(const jitops_op* op, const jitops_value* values, size_t count,
                                            jitops_tensor* const* outputs, const jitops_host* host) {
  const jitops_op* atomic = nullptr;
  jitops_find("grid_sample_backward", &atomic);
  if (op == atomic && (host->flags & JITOPS_DETERMINISTIC) != 0 && values[0].as.tensor->device.type == JITOPS_CPU) {
    jitops_find("a stand-in that does not have a deterministic implementation", &atomic);  // sets the message
    return JITOPS_NONDETERMINISTIC_ERROR;
  }
  return __real_jitops_call(op, values, count, outputs, host);
}

TORCH_LIBRARY(adapter, library) { library.def("run(str name, Tensor[] tensors) -> Tensor[]", &run); }
// NOLINTEND(*-reserved-identifier, *-identifier-naming)
