from functools import partial
from random import Random

import torch
import torch.nn.functional as F

from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, noise
from jitops import ops


def warp(batch: int, channels: int, sides: tuple[int, int, int]) -> Arguments:
    """An identity grid plus a smooth flow of about four voxels."""
    identity = F.affine_grid(torch.eye(3, 4).expand(batch, 3, 4), [batch, 1, *sides], False)
    flow = F.interpolate(4 * torch.randn(batch, 3, 4, 4, 4), sides, mode="trilinear")
    grid = identity + flow.permute(0, 2, 3, 4, 1) * 2 / torch.tensor(sides[::-1])
    return {"input": noise(batch, channels, *sides), "grid": grid.contiguous()}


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
    "grid_sample_3d_fixed/scan": partial(warp, 1, 1, (160, 192, 224)),
    "grid_sample_3d/features": partial(warp, 8, 32, (16, 64, 64)),
}


def _scans(random: Random) -> partial[Arguments]:
    """Registration warps a scan, or a few maps of labels."""
    sides = random.choice([(64, 128, 128), (96, 96, 96), (128, 128, 128), (160, 192, 160), (160, 192, 224)])
    return partial(warp, batch=random.choice([1, 1, 2]), channels=random.choice([1, 1, 2, 4]), sides=sides)


def _volumes(random: Random) -> partial[Arguments]:
    """A velocity field that is composed with itself, or the features of a talking head or of a scene."""
    channels, sides = random.choice(
        [(3, (80, 96, 112)), (4, (16, 64, 64)), (32, (16, 64, 64)), (16, (40, 48, 56)), (64, (32, 32, 32))]
    )
    return partial(warp, batch=random.choice([1, 2, 4, 8]), channels=channels, sides=sides)


SWEEP = {"grid_sample_3d_fixed/scans": _scans, "grid_sample_3d/volumes": _volumes}
