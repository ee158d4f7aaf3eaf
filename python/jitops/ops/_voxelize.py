from collections.abc import Sequence
from typing import Any

from jitops._frameworks import builtin_function, library_of
from jitops.ops._arguments import Array

__all__ = ["voxelize"]

_VOXELIZE = builtin_function("voxelize")


def voxelize(
    points: Array, voxel_size: Sequence[float], point_range: Sequence[float], max_points: int, max_voxels: int
) -> tuple[Array, Array, Array]:
    """Groups points by the cell of a lattice that each falls in: hard voxelisation, in mmcv's deterministic order.

    Voxels come in the order of their first points, and hold their points in index order. On a GPU the call waits
    for its result, whose length depends on the data.

    Args:
        points: `[N, F]`, whose first three columns are (x, y, z). Those outside the range, or not finite, are dropped.
        voxel_size: A cell's sides, as (x, y, z).
        point_range: (x_min, y_min, z_min, x_max, y_max, z_max). Each side is rounded to a whole number of cells.
        max_points: A voxel's later points are dropped.
        max_voxels: Later voxels are dropped.

    Returns:
        The voxels, `[V, max_points, F]`, padded with zeros and never requiring a gradient; their int64 cells,
        `[V, 3]`, as (z, y, x); and how many points each holds, `[V]`.
    """
    if len(voxel_size) != 3:
        raise ValueError(f"voxelize: voxel_size must have 3 numbers, (x, y, z), got {len(voxel_size)}")
    if len(point_range) != 6:
        raise ValueError(
            f"voxelize: point_range must have 6 numbers, the least and greatest of x, y and z, got {len(point_range)}"
        )
    cloud = library_of("voxelize", points).detached(points)
    sides, bounds = [float(side) for side in voxel_size], [float(bound) for bound in point_range]
    voxels, cells, counts = _VOXELIZE(cloud, sides, bounds[:3], bounds[3:], max_points, _most_voxels(cloud, max_voxels))
    return voxels, cells, counts


def _most_voxels(points: Any, max_voxels: int) -> int:
    """Room is taken for so many, and no cloud fills more than it has points. A traced size must not be fixed here."""
    shape = points.shape
    if isinstance(shape, tuple) and len(shape) == 2 and isinstance(shape[0], int) and isinstance(max_voxels, int):
        return min(max_voxels, shape[0])
    return max_voxels
