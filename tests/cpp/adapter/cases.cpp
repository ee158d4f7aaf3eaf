// torch.ops.adapter.run(name, tensors) makes the C++ call that test_libtorch.py knows by that name.
#include <ATen/ops/_efficientzerotensor.h>

#include <jitops/torch.hpp>
#include <map>

namespace {

using namespace jitops;
using Tensors = std::vector<at::Tensor>;
using In = const Tensors&;

Tensors both(const std::tuple<at::Tensor, at::Tensor>& pair) { return {std::get<0>(pair), std::get<1>(pair)}; }

const std::map<std::string, at::Tensor (*)(In)> one_result{
    {"roi_align", [](In t) { return roi_align(t[0], t[1], 2); }},
    {"roi_align options", [](In t) { return roi_align(t[0], {t[1], t[2]}, {2, 3}, 0.5, 3, true, "max", true); }},
    {"roi_align none", [](In t) { return roi_align(t[0], Tensors(), 2); }},
    {"multiscale_roi_align", [](In t) { return multiscale_roi_align({t[0], t[1]}, t[2], 2, {0.125, 0.0625}); }},
    {"multiscale_roi_align options",
     [](In t) { return multiscale_roi_align({t[0], t[1]}, {t[2], t[3]}, {2, 3}, {1, 0.5}, 3, true, 6, 1, true); }},
    {"roi_align_rotated", [](In t) { return roi_align_rotated(t[0], t[1], 2); }},
    {"roi_align_rotated options",
     [](In t) { return roi_align_rotated(t[0], {t[1]}, {2, 3}, 0.5, 3, false, true, true); }},
    {"rroi_align", [](In t) { return rroi_align(t[0], t[1], 2); }},
    {"rroi_align options", [](In t) { return rroi_align(t[0], {t[1]}, {2, 3}, 0.5, true); }},
    {"roi_pool", [](In t) { return roi_pool(t[0], t[1], 2); }},
    {"roi_pool options", [](In t) { return roi_pool(t[0], {t[1]}, {2, 3}, 0.5); }},
    {"ps_roi_align", [](In t) { return ps_roi_align(t[0], t[1], 2); }},
    {"ps_roi_align options", [](In t) { return ps_roi_align(t[0], {t[1]}, {2, 3}, 0.5, 3); }},
    {"ps_roi_pool", [](In t) { return ps_roi_pool(t[0], t[1], 2); }},
    {"ps_roi_pool options", [](In t) { return ps_roi_pool(t[0], {t[1]}, {2, 3}, 0.5); }},
    {"grid_sample", [](In t) { return grid_sample(t[0], t[1]); }},
    {"grid_sample options", [](In t) { return grid_sample(t[0], t[1], "bicubic", "border", true, true); }},
    {"grid_sample nearest", [](In t) { return grid_sample(t[0], t[1], "nearest", "reflection"); }},
    {"deform_conv2d", [](In t) { return deform_conv2d(t[0], t[1], t[2]); }},
    {"deform_conv2d options", [](In t) { return deform_conv2d(t[0], t[1], t[2], t[3], {2, 1}, {1, 0}, {1, 2}, t[4]); }},
    {"ms_deform_attn", [](In t) { return ms_deform_attn(t[0], t[1], t[2], t[3], t[4]); }},
    {"box_iou_rotated", [](In t) { return box_iou_rotated(t[0], t[1]); }},
    {"box_iou_rotated options", [](In t) { return box_iou_rotated(t[0], t[1], "iof", true, false); }},
    {"lane_interp", [](In t) { return lane_interp(t[0], t[1], 1); }},
    {"nms", [](In t) { return nms(t[0], t[1], 0.3); }},
    {"nms options", [](In t) { return nms(t[0], t[1], 0.3, 1); }},
    {"batched_nms", [](In t) { return batched_nms(t[0], t[1], t[2], 0.3); }},
    {"nms_rotated", [](In t) { return nms_rotated(t[0], t[1], 0.3); }},
    {"nms_rotated options", [](In t) { return nms_rotated(t[0], t[1], 0.3, t[2], false); }},

    // The dispatcher would resolve these two kinds of tensor on the way here.
    {"roi_align negated", [](In t) { return roi_align(t[0]._neg_view(), t[1], 2); }},
    {"roi_align zeros",
     [](In t) { return roi_align(at::_efficientzerotensor(t[0].sizes(), t[0].options()), t[1], 2); }},

    {"undefined input", [](In t) { return roi_align({}, t[0], 2); }},
    {"unknown mode", [](In t) { return grid_sample(t[0], t[0], "cubic"); }},
    {"huge output", [](In t) { return roi_align(t[0].expand({-1, 1 << 14, -1, -1}), t[1], 1 << 10); }},
};

Tensors run(const std::string& name, at::TensorList given) {
  const Tensors t = given.vec();
  if (name == "nms_padded") return both(nms_padded(t[0], t[1], 0.3, 50));
  if (name == "nms_padded options") return both(nms_padded(t[0], t[1], 0.3, 50, t[2]));
  if (name != "register_torchvision_ops") return {one_result.at(name)(t)};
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
