import math
from functools import partial
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, between, log_uniform, noise, tenfold
from jitops import ops


def _off_the_pixels(locations: Tensor) -> Tensor:
    """Rounds to odd multiples of 2 ** -15, which are never within a rounding error of a pixel's centre.

    A location's gradient jumps there, and mmcv's fused multiply-add may land on the other side.
    """
    return ((locations * 2**14).floor() + 0.5) / 2**14


def ms_deform_attn(
    queries: int | None,
    channels: int = 32,
    batch: int = 2,
    image: tuple[int, int] = (800, 1344),
    levels: int = 4,
    points: int = 4,
) -> Arguments:
    """DINO: the encoder has one query per pixel (`None`), the decoder a fixed number."""
    shapes = torch.tensor([[math.ceil(side / (8 << level)) for side in image] for level in range(levels)])
    areas = shapes.prod(1)
    if queries is None:
        grids = [F.affine_grid(torch.eye(2, 3)[None], [1, 1, h, w], False) for h, w in shapes.tolist()]
        anchors = (torch.cat([grid.reshape(-1, 2) for grid in grids]) + 1) / 2
    else:
        anchors = torch.rand(queries, 2)
    offsets = 2 * torch.randn(batch, len(anchors), 8, levels, points, 2) / shapes.flip(1)[:, None]
    return {
        "value": torch.randn(batch, int(areas.sum()), 8, channels),
        "spatial_shapes": shapes,
        "level_start_index": areas.cumsum(0) - areas,
        "sampling_locations": _off_the_pixels(anchors[None, :, None, None, None] + offsets),
        "attention_weights": torch.randn(batch, len(anchors), 8, levels * points)
        .softmax(-1)
        .unflatten(-1, (levels, points)),
    }


def in_boxes(batch: int, queries: int, side: int = 640, heads: int = 8, points: int = 4) -> Arguments:
    """RT-DETR's decoder: each query has a box, and each head samples from its centre towards one part of its edge."""
    shapes = torch.tensor([(side // stride,) * 2 for stride in (8, 16, 32)])
    areas = shapes.prod(1)
    angles = torch.arange(heads) * 2 * math.pi / heads
    directions = F.normalize(torch.stack([angles.cos(), angles.sin()], 1), p=math.inf, dim=1)
    offsets = directions[:, None, None] * torch.arange(1, points + 1)[:, None]
    offsets = offsets + torch.randn(batch, queries, heads, len(shapes), points, 2)
    centres = torch.rand(batch, queries, 1, 1, 1, 2)
    sides = log_uniform(centres.numel(), 0.03, 0.6).view_as(centres)
    return {
        "value": noise(batch, int(areas.sum()), heads, 32),
        "spatial_shapes": shapes,
        "level_start_index": areas.cumsum(0) - areas,
        "sampling_locations": _off_the_pixels(centres + offsets / points * sides / 2),
        "attention_weights": torch.randn(offsets.shape[:-1]).flatten(3).softmax(3).view(offsets.shape[:-1]),
    }


def _deformops(
    value: Tensor,
    spatial_shapes: Tensor,
    level_start_index: Tensor,
    sampling_locations: Tensor,
    attention_weights: Tensor,
) -> Tensor:
    from deformops.registry import msda

    output: Tensor = msda(value, spatial_shapes, level_start_index, sampling_locations, attention_weights)
    return output


def _with_int32_levels(arguments: Arguments) -> Arguments:
    """deformops would otherwise convert them in every call, with two more kernels."""
    return arguments | {name: arguments[name].int() for name in ("spatial_shapes", "level_start_index")}


CONTESTS = {
    "ms_deform_attn": Contest(
        ours=ops.ms_deform_attn,
        peers={
            mmcv_peers.NAME: Peer(mmcv_peers.ms_deform_attn, also_casts=("sampling_locations", "attention_weights")),
            "deformops": Peer(_deformops, also_casts=("attention_weights",), prepare=_with_int32_levels),
        },
        features=("value",),
        differentiable=("value", "sampling_locations", "attention_weights"),
    ),
}

WORKLOADS = {
    "ms_deform_attn/encoder": partial(ms_deform_attn, None),
    "ms_deform_attn/decoder": partial(ms_deform_attn, 900),
    "ms_deform_attn/rtdetr_training": partial(in_boxes, 16, 500),
    "ms_deform_attn/rtdetr_image": partial(in_boxes, 1, 300),
}

EDGES = {
    "ms_deform_attn/3_channels": partial(ms_deform_attn, None, 3),
    "ms_deform_attn/17_channels": partial(ms_deform_attn, None, 17),
    "ms_deform_attn/1_query": partial(ms_deform_attn, 1),
    "ms_deform_attn/tenfold": partial(
        tenfold, WORKLOADS["ms_deform_attn/encoder"], "value", "sampling_locations", "attention_weights"
    ),
}


def _encoders(random: Random) -> partial[Arguments]:
    """Deformable DETR, DINO and Mask2Former's pixel decoder."""
    image = random.choice([(512, 512), (640, 640), (608, 1024), (800, 1216), (1024, 1024)])
    return partial(
        ms_deform_attn, queries=None, batch=random.choice([1, 2, 4]), image=image, levels=random.choice([3, 4])
    )


def _decoders(random: Random) -> partial[Arguments]:
    """Their decoders, with queries for denoising or without, and the cameras of BEVFormer."""
    image, points = random.choice([(480, 800), (640, 640), (800, 1344)]), random.choice([4, 4, 8])
    queries = between(random, *((100, 2000) if points == 4 else (2000, 10_000)))
    return partial(
        ms_deform_attn,
        queries=queries,
        channels=random.choice([16, 32, 32, 32]),
        batch=random.choice([1, 2, 4, 6]),
        image=image,
        levels=random.choice([1, 4, 4, 5]),
        points=points,
    )


def _real_time(random: Random) -> partial[Arguments]:
    """RT-DETR and D-FINE, from inference on one image to training."""
    return partial(
        in_boxes,
        batch=random.choice([1, 1, 4, 8, 16]),
        queries=random.choice([100, 300, 300, 500]),
        side=random.choice([480, 640, 800]),
    )


SWEEP = {
    "ms_deform_attn/encoders": _encoders,
    "ms_deform_attn/decoders": _decoders,
    "ms_deform_attn/real_time": _real_time,
}
