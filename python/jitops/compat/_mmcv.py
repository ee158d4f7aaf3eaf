"""What mmcv needs besides a stand-in for its extension: the CUDA side of a CPU-only build, and a fused NMS."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from jitops.compat._extensions import functions_of
from jitops.compat._notice import tell


def complete_cpu_only_build(extension: ModuleType) -> None:
    cuda_version = vars(extension).get("get_compiling_cuda_version")
    if cuda_version is None or cuda_version() != "not available":
        return
    for name, ours in functions_of("mmcv_ext").items():
        if name in vars(extension):
            setattr(extension, name, _by_device(getattr(extension, name), ours))


def _by_device(theirs: Callable[..., Any], ours: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(theirs)
    def function(*arguments: Any, **keywords: Any) -> Any:
        if not any(getattr(value, "is_cuda", False) for value in (*arguments, *keywords.values())):
            return theirs(*arguments, **keywords)
        tell("mmcv", "standing in for mmcv._ext on CUDA tensors, since it was built without CUDA")
        return ours(*arguments, **keywords)

    return function


def fuse_batched_nms(module: ModuleType) -> None:
    from jitops.compat import _fused

    original = module.batched_nms
    vars(module)["batched_nms"] = _fused.mmcv_batched_nms(original)
    package = vars(sys.modules["mmcv.ops"])
    if package.get("batched_nms") is original:
        package["batched_nms"] = module.batched_nms
