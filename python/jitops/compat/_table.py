"""Which modules each stand-in covers, and what it does about them."""

from collections.abc import Sequence
from functools import partial
from types import ModuleType

from jitops._imports import Plan
from jitops.compat import _extensions, _mmcv, _torchvision, _transformers

# A stand-in is named after the top-level module that it mends. Each extension module maps to a file of `_modules`.
STAND_INS: dict[str, dict[str, str]] = {
    "my_interp": {"my_interp": "my_interp"},
    "rotated_roi": {"rotated_roi": "rotated_roi"},
    "mmdet": {
        "mmdet.ops.roi_align.roi_align_cuda": "mmdet_roi_align",
        "mmdet.ops.nms.nms_cuda": "mmdet_nms_cuda",
        "mmdet.ops.nms.nms_cpu": "mmdet_nms_cpu",
        "mmdet.ops.nms.soft_nms_cpu": "unimplemented",
        "mmdet.ops.roi_pool.roi_pool_cuda": "unimplemented",
        "mmdet.ops.dcn.deform_conv_cuda": "unimplemented",
        "mmdet.ops.dcn.deform_pool_cuda": "unimplemented",
        "mmdet.ops.masked_conv.masked_conv2d_cuda": "unimplemented",
        "mmdet.ops.sigmoid_focal_loss.sigmoid_focal_loss_cuda": "unimplemented",
        "mmdet.ops.utils.compiling_info": "compiling_info",
        "mmdet.ops.affine_grid.affine_grid_cuda": "unimplemented",
        "mmdet.ops.grid_sampler.grid_sampler_cuda": "unimplemented",
        "mmdet.ops.carafe.carafe_cuda": "unimplemented",
        "mmdet.ops.carafe.carafe_naive_cuda": "unimplemented",
    },
    "mmcv": {"mmcv._ext": "mmcv_ext"},
    "MultiScaleDeformableAttention": {"MultiScaleDeformableAttention": "ms_deform_attn"},
    "groundingdino": {"groundingdino._C": "ms_deform_attn"},
    "torchvision": {},  # its binary is a library of torch operators, not a module
    "cpp_extension": {},  # torch.utils.cpp_extension, which builds other extensions
    "transformers": {},  # its deformable attention is plain torch, so there is only something to replace
}
# These change how every extension is built, and models that never needed one. No one should get that without asking.
_ONLY_BY_NAME = ("cpp_extension", "transformers")


def checked(names: Sequence[str]) -> list[str]:
    """The names without repeats, or the default ones if there are none."""
    for name in names:
        if not isinstance(name, str) or name not in STAND_INS:
            raise ValueError(f"compat: there is no stand-in named {name!r}; choose from {', '.join(STAND_INS)}")
    return [name for name in STAND_INS if name in names or not (names or name in _ONLY_BY_NAME)]


def plans_for(name: str, replace: bool) -> dict[str, Plan]:
    if name == "torchvision":
        return _torchvision.plans(replace)
    if name == "transformers":
        return _transformers.plans(replace)
    if name == "cpp_extension":
        return {
            "torch.utils.cpp_extension": Plan(loaded=partial(_amend_builder, replace)),
            "torch.utils.ffi": Plan(failed=_refuse_ffi),
        }
    plans = {
        module: Plan(partial(_extensions.take_over, file) if replace else None, partial(_extensions.stand_in, file))
        for module, file in STAND_INS[name].items()
    }
    if name == "mmcv" and replace:
        plans["mmcv.ops.nms"] = Plan(loaded=_mmcv.fuse_batched_nms)
    elif name == "mmcv":
        plans["mmcv._ext"] = plans["mmcv._ext"]._replace(loaded=_mmcv.complete_cpu_only_build)
    return plans


def _amend_builder(replace: bool, module: ModuleType) -> None:
    from jitops.compat import _cpp_extension  # the other stand-ins need no builder

    _cpp_extension.amend(replace, module)


def _refuse_ffi(_module: ModuleType, _error: Exception) -> None:
    raise ImportError(
        "torch.utils.ffi, the C interface that torch 1.0 removed, is not supported by jitops either. Use a version of"
        " this extension that is written in C++ (with torch.utils.cpp_extension), or run its kernels with jitops.load"
    )
