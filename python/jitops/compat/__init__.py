"""Stand-ins for compiled extensions, so that existing code runs unchanged. Importing this changes nothing."""

from jitops import _imports
from jitops._build import installed_torch as _installed_torch
from jitops.compat import _notice, _table

__all__ = ["install"]

_replacing: dict[str, bool] = {}  # for each stand-in that is installed


def install(*names: str, replace: bool = False) -> None:
    """Lets jitops stand in, in this process, for extensions that are missing or fail to load.

    Call it before importing them. `jitops compat enable` does the same for every process of an environment.

    Args:
        names: Any of "my_interp", "rotated_roi", "mmdet", "mmcv", "MultiScaleDeformableAttention",
            "groundingdino" and "torchvision". Default: all of those. "cpp_extension", which builds other extensions
            when `torch.utils.cpp_extension` cannot, is turned on only by name. So is "transformers", which acts only
            with `replace`, and sends its models' deformable attention to `jitops.ops.ms_deform_attn`.
        replace: Also takes over from extensions that work, and fuses `batched_nms` and `MultiScaleRoIAlign`.
            It lasts until the process ends. It has no effect under a build of torch for ROCm.
    """
    chosen = _table.checked(names)
    # Such a torch calls AMD's GPUs "cuda", and jitops would put an error in the place of kernels that work there.
    if replace and _installed_torch.is_for_rocm():
        _notice.tell("rocm", "leaving alone the extensions that work, since this torch is for AMD GPUs")
        replace = False
    for name in chosen:
        if name not in _replacing or replace > _replacing[name]:
            _replacing[name] = replace
            _imports.follow(_table.plans_for(name, replace))
