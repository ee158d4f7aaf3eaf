import math
from functools import partial

import torch
import torchvision

from benchmarks import mmcv_peers
from benchmarks.contest import Contest
from benchmarks.inputs import Arguments, corners, scattered
from jitops import ops


def clustered(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Detector-like boxes (cx, cy, w, h), about ten per object, and each box's object."""
    objects = scattered(count // 10, 16, 256)
    owner = torch.randint(len(objects), (count,))
    boxes = objects[owner]
    centre = boxes[:, :2] + 0.1 * boxes[:, 2:] * torch.randn(count, 2)
    return torch.cat([centre, boxes[:, 2:] * (0.15 * torch.randn(count, 2)).exp()], 1), owner


def nms(count: int) -> Arguments:
    return {"boxes": corners(clustered(count)[0]), "scores": torch.rand(count), "iou_threshold": 0.5}


def batched_nms(count: int, classes: int = 80) -> Arguments:
    boxes, owner = clustered(count)
    return {"boxes": corners(boxes), "scores": torch.rand(count), "idxs": owner % classes, "iou_threshold": 0.5}


def nms_rotated(count: int) -> Arguments:
    boxes, owner = clustered(count)
    angle = (torch.rand(count // 10)[owner] - 0.5) * math.pi + 0.1 * torch.randn(count)
    return {"boxes": torch.cat([boxes, angle[:, None]], 1), "scores": torch.rand(count), "iou_threshold": 0.1}


def boxes_in_a_row(count: int, step: float) -> Arguments:
    """In score order. A step of 0 makes them identical, 3 a chain of overlaps, and 10 disjoint."""
    left = torch.arange(count) * float(step)
    boxes = torch.stack([left, torch.zeros(count), left + 10, torch.full((count,), 10.0)], 1)
    return {"boxes": boxes, "scores": torch.linspace(1, 0, count), "iou_threshold": 0.5}


def rotated_in_a_row(count: int, step: float) -> Arguments:
    """The same, turned by a tenth of a radian. They need a step of 12 to be disjoint."""
    arguments = boxes_in_a_row(count, step)
    return arguments | {
        "boxes": torch.cat([arguments["boxes"][:, :2], torch.tensor([10, 10, 0.1]).repeat(count, 1)], 1)
    }


def _nms_on_cpu(boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float) -> torch.Tensor:
    return ops.nms_rotated(boxes.cpu(), scores.cpu(), iou_threshold).to(boxes.device)


CONTESTS = {
    "nms": Contest(ours=ops.nms, peers={"torchvision": torchvision.ops.nms}),
    "batched_nms": Contest(ours=ops.batched_nms, peers={"torchvision": torchvision.ops.batched_nms}),
    "nms_rotated": Contest(
        ours=ops.nms_rotated, peers={mmcv_peers.NAME: mmcv_peers.nms_rotated}, reference=_nms_on_cpu
    ),
}

WORKLOADS = {
    "nms/1k": partial(nms, 1_000),
    "nms/5k": partial(nms, 5_000),
    "nms/20k": partial(nms, 20_000),
    "nms/100k": partial(nms, 100_000),
    "batched_nms/5k": partial(batched_nms, 5_000),
    "batched_nms/30k": partial(batched_nms, 30_000),
    "nms_rotated/2k": partial(nms_rotated, 2_000),
    "nms_rotated/20k": partial(nms_rotated, 20_000),
}

EDGES = {
    "nms/disjoint": partial(boxes_in_a_row, 20_000, 10),
    "nms/identical": partial(boxes_in_a_row, 20_000, 0),
    "nms/chain": partial(boxes_in_a_row, 20_000, 3),
    "nms/200k": partial(nms, 200_000),
    "batched_nms/1_class": partial(batched_nms, 30_000, 1),
    "batched_nms/3k_classes": partial(batched_nms, 30_000, 3_000),
    "nms_rotated/disjoint": partial(rotated_in_a_row, 5_000, 12),
    "nms_rotated/identical": partial(rotated_in_a_row, 5_000, 0),
    "nms_rotated/chain": partial(rotated_in_a_row, 5_000, 2),
}
