from functools import partial

import torch
import torch.nn.functional as F

from benchmarks import mmcv_peers
from benchmarks.contest import Contest
from benchmarks.inputs import Arguments, tenfold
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


CONTESTS = {
    "ms_deform_attn": Contest(
        ours=ops.ms_deform_attn,
        peers={mmcv_peers.NAME: mmcv_peers.ms_deform_attn},
        features=("value",),
        differentiable=("value", "sampling_locations", "attention_weights"),
    ),
}

WORKLOADS = {
    "ms_deform_attn/encoder": partial(ms_deform_attn, None),
    "ms_deform_attn/decoder": partial(ms_deform_attn, 900),
}

EDGES = {
    "ms_deform_attn/3_channels": partial(ms_deform_attn, None, 3),
    "ms_deform_attn/17_channels": partial(ms_deform_attn, None, 17),
    "ms_deform_attn/1_query": partial(ms_deform_attn, 1),
    "ms_deform_attn/tenfold": partial(
        tenfold, WORKLOADS["ms_deform_attn/encoder"], "value", "sampling_locations", "attention_weights"
    ),
}
