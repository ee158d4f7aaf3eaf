"""`my_interp`, of Ultra-Fast-Lane-Detection-v2."""

from torch import Tensor

from jitops.compat._modules._shared import Launcher

__all__ = ["run"]

_INTERPOLATE = Launcher("lane_interp")


def run(points: Tensor, locations: Tensor, direction: int) -> Tensor:
    output: Tensor = _INTERPOLATE(points, locations, direction)
    return output
