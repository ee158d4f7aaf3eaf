from collections.abc import Sequence
from functools import partial
from random import Random

import torch
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.clouds import sweeps
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, between
from jitops import ops


def pillars(count: int) -> Arguments:
    """PointPillars on KITTI."""
    return {
        "points": torch.cat([sweeps(1, count)[0], torch.rand(count, 1)], 1),
        "voxel_size": (0.16, 0.16, 4.0),
        "point_range": (0.0, -39.68, -3.0, 69.12, 39.68, 1.0),
        "max_points": 32,
        "max_voxels": 16_000,
    }


def voxels(count: int) -> Arguments:
    """CenterPoint on nuScenes."""
    return {
        "points": torch.cat([sweeps(1, count)[0], torch.rand(count, 2)], 1),
        "voxel_size": (0.075, 0.075, 0.2),
        "point_range": (-54.0, -54.0, -5.0, 54.0, 54.0, 3.0),
        "max_points": 10,
        "max_voxels": 120_000,
    }


def half_padding(count: int) -> Arguments:
    """The second half of the cloud is zeros, which all fall in one voxel."""
    arguments = pillars(count)
    arguments["points"][count // 2 :] = 0
    return arguments


def _mmcv(
    points: Tensor, voxel_size: Sequence[float], point_range: Sequence[float], max_points: int, max_voxels: int
) -> Tensor:
    kernels, (count, features), grid = mmcv_peers.kernels_of("voxelization"), points.shape, mmcv_peers.grid_for
    sides = [round((point_range[axis + 3] - point_range[axis]) / voxel_size[axis]) for axis in range(3)]
    output = points.new_zeros(max_voxels, max_points, features)
    cells, counts, own_cells, total = (
        points.new_zeros(shape, dtype=torch.int32) for shape in ((max_voxels, 3), (max_voxels,), (count, 3), (1,))
    )
    first, place, voxel = (total.new_full((count,), -1) for _ in range(3))
    items, types = points.numel(), {"T": "float", "T_int": "int"}
    find_cells = kernels.dynamic_voxelize_kernel.template(**types)[grid(count)]
    find_cells(points, own_cells, *voxel_size, *point_range, *sides, count, features, 3)
    find_places = kernels.point_to_voxelidx_kernel.template(T_int="int")[grid(count)]
    find_places(own_cells, place, first, max_points, max_voxels, count, 3)
    number_voxels = kernels.determin_voxel_num.template(T_int="int")[1, 1]
    number_voxels(counts, place, first, voxel, total, max_points, max_voxels, count)
    copy_points = kernels.assign_point_to_voxel.template(**types)[grid(items)]
    copy_points(items, points, place, voxel, output, max_points, features, count, 3)
    copy_cells = kernels.assign_voxel_coors.template(**types)[grid(3 * count)]
    copy_cells(3 * count, own_cells, place, voxel, cells, count, 3)
    return output[: int(total)]


CONTESTS = {
    "voxelize": Contest(
        ours=lambda **arguments: ops.voxelize(**arguments)[0], peers={mmcv_peers.NAME: Peer(_mmcv)}, waits=True
    )
}

WORKLOADS = {"voxelize/pillars": partial(pillars, 120_000), "voxelize/voxels": partial(voxels, 300_000)}

EDGES = {"voxelize/1k": partial(pillars, 1000), "voxelize/half_padding": partial(half_padding, 120_000)}


def _one_sweep(random: Random) -> partial[Arguments]:
    """KITTI, from the camera's field of view to the whole circle."""
    return partial(pillars, count=between(random, 15_000, 130_000))


def _many_sweeps(random: Random) -> partial[Arguments]:
    """nuScenes, with one sweep to ten."""
    return partial(voxels, count=between(random, 30_000, 300_000))


SWEEP = {"voxelize/one_sweep": _one_sweep, "voxelize/many_sweeps": _many_sweeps}
