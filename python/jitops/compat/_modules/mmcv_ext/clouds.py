"""Point clouds. mmcv's indices are int32, and it pads with valid ones where jitops' operators give -1."""

import math

import torch
from torch import Tensor

from jitops.compat._modules._shared import Launcher

_VOXELIZE = Launcher("voxelize")
_SAMPLE = Launcher("furthest_point_sample")
_BALL_QUERY = Launcher("ball_query")
_KNN = Launcher("knn")

_FAR = 1e10  # the squared distance at which mmcv's searches start


def hard_voxelize_forward(
    points: Tensor,
    voxel_size: Tensor,
    coors_range: Tensor,
    voxels: Tensor,
    coors: Tensor,
    num_points_per_voxel: Tensor,
    voxel_num: Tensor,
    max_points: int,
    max_voxels: int,
    NDim: int = 3,
    deterministic: bool = True,
) -> None:
    """The deterministic result is also one that mmcv's other form could give."""
    if NDim != 3:
        raise ValueError(f"hard_voxelize_forward: NDim must be 3, got {NDim}")
    bounds = coors_range.tolist()
    arguments = (points, voxel_size.tolist(), bounds[:3], bounds[3:], max_points, max_voxels)
    _, cells, counts = _VOXELIZE(*arguments, out=(voxels,))
    coors[: len(cells)] = cells
    num_points_per_voxel[: len(counts)] = counts
    voxel_num.fill_(len(counts))


def furthest_point_sampling_forward(
    points_tensor: Tensor, temp_tensor: Tensor, idx_tensor: Tensor, b: int, n: int, m: int
) -> None:
    """`temp_tensor` is mmcv's workspace, and is left alone."""
    idx_tensor.copy_(_SAMPLE(points_tensor, m))


def ball_query_forward(
    new_xyz_tensor: Tensor,
    xyz_tensor: Tensor,
    idx_tensor: Tensor,
    b: int,
    n: int,
    m: int,
    min_radius: float,
    max_radius: float,
    nsample: int,
) -> None:
    """The first point in a ball fills the places left over, and an empty ball gives zeros."""
    radii = [abs(max_radius), abs(min_radius)]
    if xyz_tensor.dtype == torch.float64:  # mmcv squares them in float32 even then
        radii = [math.sqrt(square) for square in torch.tensor(radii, dtype=torch.float32).square().tolist()]
    indices = _BALL_QUERY(new_xyz_tensor, xyz_tensor, nsample, *radii)
    idx_tensor.copy_(indices).clamp_(min=idx_tensor[..., :1].clamp(min=0))


def knn_forward(
    xyz_tensor: Tensor,
    new_xyz_tensor: Tensor,
    idx_tensor: Tensor,
    dist2_tensor: Tensor,
    b: int,
    n: int,
    m: int,
    nsample: int,
) -> None:
    distances, indices = _KNN(new_xyz_tensor, xyz_tensor, nsample)
    dist2_tensor.copy_(distances.float().clamp_(max=_FAR))
    idx_tensor.copy_(indices).clamp_(min=0)
