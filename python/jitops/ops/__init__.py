"""The built-in operators. They take torch tensors, NumPy arrays or CuPy arrays, and return the same kind."""

from typing import TYPE_CHECKING

from jitops.ops._grid_sample import grid_sample
from jitops.ops._lane_interp import lane_interp
from jitops.ops._multiscale_roi_align import multiscale_roi_align
from jitops.ops._nms import batched_nms, nms, nms_padded
from jitops.ops._position_sensitive import ps_roi_align, ps_roi_pool
from jitops.ops._roi_align import roi_align
from jitops.ops._roi_pool import roi_pool
from jitops.ops._rroi_align import rroi_align

# Without the nn.Module forms, or `import *` would need torch.
__all__ = [
    "batched_nms",
    "grid_sample",
    "lane_interp",
    "multiscale_roi_align",
    "nms",
    "nms_padded",
    "ps_roi_align",
    "ps_roi_pool",
    "roi_align",
    "roi_pool",
    "rroi_align",
]

if TYPE_CHECKING:
    from jitops.ops._modules import PSRoIAlign as PSRoIAlign
    from jitops.ops._modules import PSRoIPool as PSRoIPool
    from jitops.ops._modules import RoIAlign as RoIAlign
    from jitops.ops._modules import RoIPool as RoIPool
else:

    def __getattr__(name: str) -> type:
        if name not in ("PSRoIAlign", "PSRoIPool", "RoIAlign", "RoIPool"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from jitops.ops import _modules

        return getattr(_modules, name)
