import math
from functools import partial
from random import Random

import torch

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, between, scattered, with_angle
from jitops import ops


def box_iou_rotated(rows: int, columns: int) -> Arguments:
    return {"boxes1": with_angle(scattered(rows, 16, 256)), "boxes2": with_angle(scattered(columns, 16, 256))}


def overlapping_pairs(count: int, aligned: bool) -> Arguments:
    boxes1, boxes2 = torch.rand(2, count, 5) * torch.tensor([20, 20, 100, 100, math.pi]) + torch.tensor(
        [0, 0, 40, 40, 0]
    )
    return {"boxes1": boxes1, "boxes2": boxes2, "aligned": aligned}


CONTESTS = {
    "box_iou_rotated": Contest(ours=ops.box_iou_rotated, peers={mmcv_peers.NAME: Peer(mmcv_peers.box_iou_rotated)}),
}

WORKLOADS = {
    "box_iou_rotated/square": partial(box_iou_rotated, 2_000, 2_000),
    "box_iou_rotated/assign": partial(box_iou_rotated, 200, 200_000),
}

EDGES = {
    "box_iou_rotated/overlapping": partial(overlapping_pairs, 2_000, False),
    "box_iou_rotated/aligned": partial(overlapping_pairs, 200_000, True),
    "box_iou_rotated/1_row": partial(box_iou_rotated, 1, 200_000),
    "box_iou_rotated/1_column": partial(box_iou_rotated, 200_000, 1),
}


def _assignment(random: Random) -> partial[Arguments]:
    """An image's objects against its proposals or its anchors."""
    return partial(box_iou_rotated, rows=between(random, 5, 500), columns=between(random, 500, 200_000))


def _pairs(random: Random) -> partial[Arguments]:
    """Each positive prediction against its target."""
    return partial(overlapping_pairs, count=between(random, 100, 50_000), aligned=True)


SWEEP = {"box_iou_rotated/assignment": _assignment, "box_iou_rotated/pairs": _pairs}
