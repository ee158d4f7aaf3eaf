from collections.abc import Callable
from functools import cache, partial

import torch
import torch.nn.functional as F

from benchmarks.contest import Contest
from benchmarks.inputs import Arguments, tenfold
from jitops import ops


def warp(batch: int, channels: int, height: int, width: int) -> Arguments:
    """An identity grid plus a smooth flow of about eight pixels."""
    identity = F.affine_grid(torch.eye(2, 3).expand(batch, 2, 3), [batch, 1, height, width], False)
    flow = F.interpolate(8 * torch.randn(batch, 2, 8, 8), (height, width), mode="bicubic")
    grid = identity + flow.permute(0, 2, 3, 1) * torch.tensor([2 / width, 2 / height])
    return {"input": torch.randn(batch, channels, height, width), "grid": grid.contiguous()}


def point_sample() -> Arguments:
    """Mask2Former's loss: random points on one-channel masks."""
    return {"input": torch.randn(200, 1, 256, 256), "grid": 2 * torch.rand(200, 12544, 1, 2) - 1}


def zoomed(factor: float) -> Arguments:
    """The points crowd into the middle of the map; with a factor of 0, onto one spot."""
    arguments = warp(4, 64, 256, 448)
    return arguments | {"grid": arguments["grid"] * factor}


def scattered_grid() -> Arguments:
    return {"input": torch.randn(4, 64, 128, 128), "grid": 2 * torch.rand(4, 128, 128, 2) - 1}


def _torch(input: torch.Tensor, grid: torch.Tensor) -> torch.Tensor:
    return F.grid_sample(input, grid, align_corners=False)


@cache
def _compiled() -> Callable[..., torch.Tensor]:
    """Not at import, since loading the compiler takes seconds."""
    return torch.compile(_torch, dynamic=False)


CONTESTS = {
    "grid_sample": Contest(
        ours=ops.grid_sample,
        peers={"torch": _torch, "torch.compile": lambda **arguments: _compiled()(**arguments)},
        features=("input",),
        differentiable=("input", "grid"),
        peer_also_casts=("grid",),
    ),
}

WORKLOADS: dict[str, Callable[[], Arguments]] = {
    "grid_sample/features": partial(warp, 8, 64, 256, 448),
    "grid_sample/image": partial(warp, 8, 3, 1024, 1024),
    "grid_sample/deep": partial(warp, 2, 256, 64, 112),
    "grid_sample/points": point_sample,
}

EDGES = {
    "grid_sample/17_channels": partial(warp, 8, 17, 256, 448),
    "grid_sample/2048_channels": partial(warp, 2, 2048, 32, 56),
    "grid_sample/scattered": scattered_grid,
    "grid_sample/zoomed": partial(zoomed, 0.25),
    "grid_sample/collapsed": partial(zoomed, 0),
    "grid_sample/tenfold": partial(tenfold, WORKLOADS["grid_sample/features"], "input", "grid"),
}
