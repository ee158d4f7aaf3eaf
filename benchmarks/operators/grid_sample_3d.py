from functools import partial

import torch
import torch.nn.functional as F

from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments
from jitops import ops


def warp(batch: int, channels: int, *sides: int) -> Arguments:
    """An identity grid plus a smooth flow of about four voxels."""
    identity = F.affine_grid(torch.eye(3, 4).expand(batch, 3, 4), [batch, 1, *sides], False)
    flow = F.interpolate(4 * torch.randn(batch, 3, 4, 4, 4), sides, mode="trilinear")
    grid = identity + flow.permute(0, 2, 3, 4, 1) * 2 / torch.tensor(sides[::-1])
    return {"input": torch.randn(batch, channels, *sides), "grid": grid.contiguous()}


CONTESTS = {
    name: Contest(
        ours=ops.grid_sample,
        peers={"torch": Peer(partial(F.grid_sample, align_corners=False), also_casts=("grid",))},
        features=("input",),
        differentiable=differentiable,
    )
    # Registration warps a scan, but does not learn it.
    for name, differentiable in [("grid_sample_3d", ("input", "grid")), ("grid_sample_3d_fixed", ("grid",))]
}

WORKLOADS = {
    "grid_sample_3d_fixed/scan": partial(warp, 1, 1, 160, 192, 224),
    "grid_sample_3d/features": partial(warp, 8, 32, 16, 64, 64),
}
