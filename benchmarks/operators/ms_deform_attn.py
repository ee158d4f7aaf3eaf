import math
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, log_uniform, noise, tenfold
from jitops import ops


def ms_deform_attn(queries: int | None, channels: int = 32) -> Arguments:
    """DINO: the encoder has one query per pixel (`None`), the decoder a fixed number."""
    shapes = torch.tensor([(100, 168), (50, 84), (25, 42), (13, 21)])
    areas = shapes.prod(1)
    if queries is None:
        grids = [F.affine_grid(torch.eye(2, 3)[None], [1, 1, h, w], False) for h, w in shapes.tolist()]
        anchors = (torch.cat([grid.reshape(-1, 2) for grid in grids]) + 1) / 2
    else:
        anchors = torch.rand(queries, 2)
    offsets = 2 * torch.randn(2, len(anchors), 8, 4, 4, 2) / shapes.flip(1)[:, None]
    return {
        "value": torch.randn(2, int(areas.sum()), 8, channels),
        "spatial_shapes": shapes,
        "level_start_index": areas.cumsum(0) - areas,
        "sampling_locations": anchors[None, :, None, None, None] + offsets,
        "attention_weights": torch.randn(2, len(anchors), 8, 16).softmax(-1).unflatten(-1, (4, 4)),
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
        "sampling_locations": centres + offsets / points * sides / 2,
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
