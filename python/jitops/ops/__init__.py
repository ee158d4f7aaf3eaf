"""The built-in operators. They take torch tensors, NumPy arrays or CuPy arrays, and return the same kind."""

import typing as _typing

from jitops.ops._box_iou_rotated import box_iou_rotated
from jitops.ops._deform_conv2d import deform_conv2d
from jitops.ops._grid_sample import grid_sample
from jitops.ops._lane_interp import lane_interp
from jitops.ops._ms_deform_attn import ms_deform_attn
from jitops.ops._multiscale_roi_align import multiscale_roi_align
from jitops.ops._nms import batched_nms, nms, nms_padded, nms_rotated
from jitops.ops._position_sensitive import ps_roi_align, ps_roi_pool
from jitops.ops._roi_align import roi_align
from jitops.ops._roi_align_rotated import roi_align_rotated
from jitops.ops._roi_pool import roi_pool
from jitops.ops._rroi_align import rroi_align

# Without the nn.Module forms, or `import *` would need torch.
__all__ = [
    "batched_nms",
    "box_iou_rotated",
    "deform_conv2d",
    "grid_sample",
    "lane_interp",
    "ms_deform_attn",
    "multiscale_roi_align",
    "nms",
    "nms_padded",
    "nms_rotated",
    "ps_roi_align",
    "ps_roi_pool",
    "roi_align",
    "roi_align_rotated",
    "roi_pool",
    "rroi_align",
]
_MODULES = ("DeformConv2d", "PSRoIAlign", "PSRoIPool", "RoIAlign", "RoIPool")

# Saved models hold these paths, so they must be the public ones.
for _name in __all__:
    globals()[_name].__module__ = __name__

if _typing.TYPE_CHECKING:
    from jitops.ops._modules import DeformConv2d as DeformConv2d
    from jitops.ops._modules import PSRoIAlign as PSRoIAlign
    from jitops.ops._modules import PSRoIPool as PSRoIPool
    from jitops.ops._modules import RoIAlign as RoIAlign
    from jitops.ops._modules import RoIPool as RoIPool
else:

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from jitops.ops import _modules

        return getattr(_modules, name)
