from collections.abc import Callable
from functools import cache, partial
from random import Random
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks.contest import Contest, Peer
from benchmarks.inputs import IMAGE_H, IMAGE_W, Arguments, between, inside_image, noise, scattered, smooth_flow, tenfold
from jitops import ops


def warp(batch: int, channels: int, height: int, width: int, **options: str | bool) -> Arguments:
    """An identity grid plus a smooth flow of about eight pixels."""
    identity = F.affine_grid(torch.eye(2, 3).expand(batch, 2, 3), [batch, 1, height, width], False)
    grid = identity + smooth_flow(batch, height, width, 8).permute(0, 2, 3, 1) * torch.tensor([2 / width, 2 / height])
    return {"input": noise(batch, channels, height, width), "grid": grid.contiguous()} | options


def point_sample(masks: int = 200, side: int = 256, points: int = 12544) -> Arguments:
    """Mask2Former's loss: random points on one-channel masks."""
    return {"input": torch.randn(masks, 1, side, side), "grid": 2 * torch.rand(masks, points, 1, 2) - 1}


def zoomed(factor: float) -> Arguments:
    """The points crowd into the middle of the map; with a factor of 0, onto one spot."""
    arguments = warp(4, 64, 256, 448)
    return arguments | {"grid": arguments["grid"] * factor}


def scattered_grid() -> Arguments:
    return {"input": torch.randn(4, 64, 128, 128), "grid": 2 * torch.rand(4, 128, 128, 2) - 1}


def lookup(batch: int, height: int, width: int, level: int = 0, radius: int = 4) -> Arguments:
    """RAFT: each pixel has a map of correlations, and reads a window of it around the place that its flow points to."""
    pixels = torch.stack(torch.meshgrid(torch.arange(width), torch.arange(height), indexing="xy"))
    centres = (pixels + smooth_flow(batch, height, width, 3)).permute(0, 2, 3, 1).reshape(-1, 1, 1, 2) / 2**level
    steps = torch.arange(-radius, radius + 1)
    window = torch.stack(torch.meshgrid(steps, steps, indexing="ij"), -1)  # so x changes from row to row, as in RAFT
    height, width = height >> level, width >> level
    grid = 2 * (centres + window) / torch.tensor([width - 1, height - 1]) - 1
    return {"input": noise(len(centres), 1, height, width), "grid": grid.contiguous(), "align_corners": True}


def points_in_boxes(batch: int, channels: int, height: int, width: int, boxes: int, points: int) -> Arguments:
    """PointRend: random points in each box."""
    low, high = (inside_image(scattered(batch * boxes, 32, 512)).view(-1, 1, 2, 2)).unbind(2)
    places = torch.lerp(low, high, torch.rand(batch * boxes, points, 2)) / torch.tensor([IMAGE_W, IMAGE_H])
    return {"input": noise(batch, channels, height, width), "grid": 2 * places.view(batch, boxes, points, 2) - 1}


def rays_through_planes(batch: int, channels: int, side: int, rays_across: int, depths: int) -> Arguments:
    """EG3D: points along the rays of a camera that faces a unit cube, projected on three planes. Its FFHQ settings."""
    across = torch.linspace(-0.5, 0.5, rays_across) / 4.26
    directions = F.normalize(F.pad(torch.cartesian_prod(across, across).flip(1), (0, 1), value=-1), dim=1)
    distances = 2.25 + 1.05 * (torch.arange(depths) + torch.rand(batch, len(directions), depths)) / depths
    x, y, z = (torch.tensor([0, 0, 2.7]) + distances[..., None] * directions[:, None]).flatten(1, 2).unbind(2)
    yaw = 0.3 * torch.randn(batch, 1)
    x, z = x * yaw.cos() + z * yaw.sin(), z * yaw.cos() - x * yaw.sin()
    grid = 2 * torch.stack([torch.stack(pair, 2) for pair in ((x, y), (x, z), (z, x))], 1)
    return {"input": noise(3 * batch, channels, side, side), "grid": grid.view(3 * batch, 1, -1, 2)}


def _torch(input: Tensor, grid: Tensor, padding_mode: str = "zeros", align_corners: bool = False) -> Tensor:
    """torch's own bilinear kernel, since `F.grid_sample` would hand some calls to cuDNN."""
    return torch.grid_sampler_2d(input, grid, 0, ("zeros", "border").index(padding_mode), align_corners)


def _torch_picks_cudnn(arguments: Arguments) -> bool:
    input = arguments["input"]
    is_its_mode = arguments.get("align_corners", False) and arguments.get("padding_mode", "zeros") == "zeros"
    return is_its_mode and input.shape[1] <= 1024 and torch.cudnn_is_acceptable(input)


@cache
def _compiled() -> Callable[..., Tensor]:
    """Not at import, since loading the compiler takes seconds."""
    # Each shape is a new compilation, and after eight of them torch would quietly run the plain kernel.
    torch._dynamo.config.recompile_limit = torch._dynamo.config.accumulated_recompile_limit
    return torch.compile(_torch, dynamic=False)


_PEERS = {
    "torch": Peer(_torch, also_casts=("grid",)),
    "cuDNN": Peer(F.grid_sample, also_casts=("grid",), serves=_torch_picks_cudnn),
    "torch.compile": Peer(lambda **arguments: _compiled()(**arguments), also_casts=("grid",), is_slow_to_start=True),
}

CONTESTS = {
    name: Contest(ours=ops.grid_sample, peers=_PEERS, features=("input",), differentiable=differentiable)
    # RAFT detaches its flow, and PointRend and EG3D draw their points at random.
    for name, differentiable in [("grid_sample", ("input", "grid")), ("grid_sample_fixed_grid", ("input",))]
}

WORKLOADS: dict[str, Callable[[], Arguments]] = {
    "grid_sample/features": partial(warp, 8, 64, 256, 448),
    "grid_sample/image": partial(warp, 8, 3, 1024, 1024),
    "grid_sample/image_aligned": partial(warp, 8, 3, 1024, 1024, align_corners=True),
    "grid_sample/deep": partial(warp, 2, 256, 64, 112),
    "grid_sample/points": point_sample,
    "grid_sample_fixed_grid/raft": partial(lookup, 6, 46, 96),
    "grid_sample_fixed_grid/pointrend": partial(points_in_boxes, 2, 256, 200, 304, 128, 196),
    "grid_sample_fixed_grid/eg3d": partial(rays_through_planes, 4, 32, 256, 64, 48),
}

EDGES = {
    "grid_sample/17_channels": partial(warp, 8, 17, 256, 448),
    "grid_sample/2048_channels": partial(warp, 2, 2048, 32, 56),
    "grid_sample/scattered": scattered_grid,
    "grid_sample/zoomed": partial(zoomed, 0.25),
    "grid_sample/collapsed": partial(zoomed, 0),
    "grid_sample/tenfold": partial(tenfold, WORKLOADS["grid_sample/features"], "input", "grid"),
}


def _options(random: Random) -> dict[str, Any]:
    return {"padding_mode": random.choice(["zeros", "border"]), "align_corners": random.choice([False, True])}


def _feature_warps(random: Random) -> partial[Arguments]:
    """PWC-Net, RIFE and video restoration. The coarser a map, the more channels it has."""
    height, width = random.choice([(256, 256), (256, 448), (384, 512), (448, 1024), (720, 1280)])
    level = random.randint(1, 5)
    channels = random.choice([16, 24, 32, 48]) * level
    return partial(
        warp,
        batch=random.choice([1, 2, 4, 8]),
        channels=channels,
        height=height >> level,
        width=width >> level,
        **_options(random),
    )


def _image_warps(random: Random) -> partial[Arguments]:
    """Spatial transformers, frame interpolation and the photometric loss of depth models."""
    batch, height, width = random.choice(
        [(64, 32, 100), (32, 224, 224), (12, 192, 640), (16, 256, 448), (4, 512, 512), (1, 1080, 1920)]
    )
    return partial(
        warp,
        batch=between(random, max(batch // 4, 1), 2 * batch),
        channels=random.choice([1, 2, 3, 3, 4]),
        height=height,
        width=width,
        **_options(random),
    )


def _lookups(random: Random) -> partial[Arguments]:
    """RAFT's crops of Chairs, Sintel and KITTI, and a whole frame, at each level of its pyramid."""
    batch, height, width = random.choice([(10, 46, 62), (6, 46, 96), (6, 36, 120), (1, 55, 128)])
    return partial(
        lookup,
        batch=random.randint(1, batch),
        height=height,
        width=width,
        level=random.randrange(4),
        radius=random.choice([3, 4]),
    )


def _boxes(random: Random) -> partial[Arguments]:
    """PointRend in training and in inference."""
    height, width = random.choice([(128, 128), (200, 304), (256, 512)])
    return partial(
        points_in_boxes,
        batch=random.choice([1, 2, 4]),
        channels=random.choice([128, 256]),
        height=height,
        width=width,
        boxes=between(random, 16, 128),
        points=random.choice([196, 784]),
    )


def _planes(random: Random) -> partial[Arguments]:
    """EG3D and later models with three planes."""
    return partial(
        rays_through_planes,
        batch=random.choice([1, 2, 4]),
        channels=random.choice([16, 32, 40, 80]),
        side=random.choice([64, 128, 256]),
        rays_across=random.choice([32, 64]),
        depths=random.choice([48, 64, 96]),
    )


def _mask_points(random: Random) -> partial[Arguments]:
    """Mask2Former's matcher and loss, on predicted masks and on true ones."""
    side = random.choice([128, 160, 256, 512])
    return partial(point_sample, masks=between(random, 10, 200), side=side, points=random.choice([12544, 37632]))


SWEEP = {
    "grid_sample/feature_warps": _feature_warps,
    "grid_sample/image_warps": _image_warps,
    "grid_sample_fixed_grid/lookups": _lookups,
    "grid_sample_fixed_grid/boxes": _boxes,
    "grid_sample_fixed_grid/planes": _planes,
    "grid_sample_fixed_grid/mask_points": _mask_points,
}
