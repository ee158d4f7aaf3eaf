from typing import Any

from jitops._frameworks import builtin_function, library_of
from jitops.ops._arguments import Array

__all__ = ["lane_interp"]


def lane_interp(points: Array, locations: Array, direction: int) -> Array:
    """Finds where polylines cross given rows or columns, as the `my_interp` extension of lane detectors does.

    Args:
        points: `[B, L, P, 2]`: for each image, L lanes of P points (x, y). A point with a negative coordinate
            is missing, and the gap that it leaves is not bridged.
        locations: `[Q]`, in any order. They keep their own precision.
        direction: 0 if the locations are y values, and x is to be found; 1 for the reverse.

    Returns:
        `[B, L, Q, 2]`, as (x, y) in the points' dtype: the location, and the lane's last crossing of it or
        else -1. It never requires a gradient.
    """
    output: Array = _INTERPOLATE(_detached(points), _detached(locations), direction)
    return output


def _detached(array: Any) -> Any:
    return library_of("lane_interp", array).detached(array)


_INTERPOLATE = builtin_function("lane_interp")
