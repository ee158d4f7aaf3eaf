"""The built-in operators. They take torch tensors, NumPy arrays or CuPy arrays, and return the same kind."""

import typing as _typing

from jitops.ops._arguments import make_scriptable as _make_scriptable

# The one list of families. Each module's __all__ names its public functions.
from jitops.ops._ball_query import *  # noqa: F403
from jitops.ops._box_iou_rotated import *  # noqa: F403
from jitops.ops._correlation import *  # noqa: F403
from jitops.ops._deform_conv2d import *  # noqa: F403
from jitops.ops._furthest_point_sample import *  # noqa: F403
from jitops.ops._grid_sample import *  # noqa: F403
from jitops.ops._knn import *  # noqa: F403
from jitops.ops._lane_interp import *  # noqa: F403
from jitops.ops._ms_deform_attn import *  # noqa: F403
from jitops.ops._nms import *  # noqa: F403
from jitops.ops._position_sensitive import *  # noqa: F403
from jitops.ops._roi_align import *  # noqa: F403
from jitops.ops._roi_align_rotated import *  # noqa: F403
from jitops.ops._roi_pool import *  # noqa: F403
from jitops.ops._rroi_align import *  # noqa: F403
from jitops.ops._voxelize import *  # noqa: F403

_MODULES = ("DeformConv2d", "MultiScaleRoIAlign", "PSRoIAlign", "PSRoIPool", "RoIAlign", "RoIPool")

if _typing.TYPE_CHECKING:
    from jitops.ops._modules import DeformConv2d as DeformConv2d
    from jitops.ops._modules import MultiScaleRoIAlign as MultiScaleRoIAlign
    from jitops.ops._modules import PSRoIAlign as PSRoIAlign
    from jitops.ops._modules import PSRoIPool as PSRoIPool
    from jitops.ops._modules import RoIAlign as RoIAlign
    from jitops.ops._modules import RoIPool as RoIPool
else:
    # Without the nn.Module forms, or `import *` would need torch.
    __all__ = sorted(name for name in globals() if not name.startswith("_"))

    # Saved models hold these paths, so they must be the public ones.
    for _name in __all__:
        globals()[_name].__module__ = __name__
        _make_scriptable(globals()[_name])

    def __getattr__(name: str) -> type:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        try:
            from jitops.ops import _modules
        except ModuleNotFoundError as error:
            raise AttributeError(f"{__name__}.{name} is an nn.Module, and needs torch ({error})") from error
        return getattr(_modules, name)
