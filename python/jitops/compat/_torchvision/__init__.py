"""When to supply torchvision's operators.

`torchvision.extension` loads the binary with `torch.ops.load_library`, which no finder sees, so we look at what it
achieved. Looking earlier would not do: a binary that defines a schema a second time aborts the process.
"""

import sys
from functools import partial
from types import ModuleType

from jitops._imports import Plan
from jitops.compat._notice import tell


def plans(replace: bool) -> dict[str, Plan]:
    return {
        "torchvision.extension": Plan(partial(_supply_kernels, replace), partial(_rescue_other_cuda, replace)),
        "torchvision": Plan(partial(_finish, replace)),
    }


def _has_ops() -> bool:
    """A real function, since TorchScript compiles it."""
    return True


def _supply_kernels(replace: bool, extension: ModuleType) -> None:
    from jitops.compat._torchvision import registry

    if not extension._has_ops():
        registry.define_missing()
        vars(extension).update(_has_ops=_has_ops, _HAS_OPS=True)
        tell("torchvision", "standing in for torchvision's operators, whose library is missing or failed to load")
    if replace:
        registry.implement("CPU", "CUDA")
        tell("torchvision", "replacing torchvision's operators")
    elif not registry.has_kernel("nms", "CUDA"):
        registry.implement(
            "CUDA", notice="standing in for torchvision on CUDA tensors, since it was built without CUDA"
        )


def _rescue_other_cuda(replace: bool, extension: ModuleType, error: Exception) -> None:
    """The module's last statement refuses a binary that loaded, if it was built for another major CUDA than torch."""
    if "compiled with different CUDA" not in str(error):
        raise error
    from jitops.compat._torchvision import registry

    registry.implement("CUDA")
    vars(extension)["_check_cuda_version"] = lambda: -1  # torchvision.version asks again
    tell("torchvision", "standing in for torchvision's operators, which were built for another CUDA than torch")
    _supply_kernels(replace, extension)


def _finish(replace: bool, torchvision: ModuleType) -> None:
    from jitops.compat._torchvision import registry

    registry.add_missing_rules()
    if replace:
        from jitops.compat import _fused

        boxes, poolers = (vars(sys.modules[f"torchvision.ops.{name}"]) for name in ("boxes", "poolers"))
        torchvision.ops.batched_nms = boxes["batched_nms"] = _fused.torchvision_batched_nms(boxes["batched_nms"])
        if "_multiscale_roi_align" in poolers:  # since 0.12
            poolers["_multiscale_roi_align"] = _fused.torchvision_multiscale_roi_align(poolers["_multiscale_roi_align"])
