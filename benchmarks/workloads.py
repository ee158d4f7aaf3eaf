"""Seeded inputs for the rows of targets.csv, shaped like the models that use each op.

`WORKLOADS[name](device)` returns the keyword arguments of one call. The op is the part of the
name before the slash. Inputs are float32 and contiguous; the benchmark casts and re-lays them.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F

Arguments = dict[str, Any]
IMAGE_H, IMAGE_W = 800, 1344
PYRAMID = [(200, 336), (100, 168), (50, 84), (25, 42)]


def log_uniform(count: int, low: float, high: float) -> torch.Tensor:
    return torch.empty(count).uniform_(math.log(low), math.log(high)).exp()


def scattered(count: int, low: float, high: float) -> torch.Tensor:
    """Boxes (cx, cy, w, h) anywhere in the image, with sides around `low` to `high`."""
    side, aspect = log_uniform(count, low, high), log_uniform(count, 0.5, 2.0).sqrt()
    centre = torch.rand(count, 2) * torch.tensor([IMAGE_W, IMAGE_H])
    return torch.cat([centre, (side * aspect)[:, None], (side / aspect)[:, None]], 1)


def clustered(count: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Detector-like boxes (cx, cy, w, h), about ten per object, and each box's object."""
    objects = scattered(count // 10, 16, 256)
    owner = torch.randint(len(objects), (count,))
    boxes = objects[owner]
    centre = boxes[:, :2] + 0.1 * boxes[:, 2:] * torch.randn(count, 2)
    return torch.cat([centre, boxes[:, 2:] * (0.15 * torch.randn(count, 2)).exp()], 1), owner


def corners(boxes: torch.Tensor) -> torch.Tensor:
    return torch.cat([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2], 1)


def inside_image(boxes: torch.Tensor) -> torch.Tensor:
    return corners(boxes).clamp(min=0).minimum(torch.tensor([IMAGE_W, IMAGE_H] * 2))


def with_batch_index(boxes: torch.Tensor, batch: int) -> torch.Tensor:
    return torch.cat([(torch.arange(len(boxes)) * batch // len(boxes))[:, None], boxes], 1)


def with_angle(boxes: torch.Tensor) -> torch.Tensor:
    return torch.cat([boxes, (torch.rand(len(boxes), 1) - 0.5) * math.pi], 1)


def roi_align(channels: int, level: int, count: int, size: int, ratio: int, side: float) -> Arguments:
    return {
        "input": torch.randn(2, channels, *PYRAMID[level]),
        "rois": with_batch_index(inside_image(scattered(count, side / 7, side)), 2),
        "output_size": (size, size),
        "spatial_scale": 0.25 / 2**level,
        "sampling_ratio": ratio,
        "aligned": True,
    }


def multiscale_roi_align(count: int) -> Arguments:
    return {
        "features": [torch.randn(2, 256, *size) for size in PYRAMID],
        "rois": with_batch_index(inside_image(scattered(count, 16, 640)), 2),
        "output_size": (7, 7),
        "spatial_scales": [0.25, 0.125, 0.0625, 0.03125],
        "sampling_ratio": 2,
        "aligned": False,
    }


def roi_align_rotated(channels: int, level: int, count: int, size: int, ratio: int, side: float) -> Arguments:
    rois = with_batch_index(with_angle(scattered(count, side / 7, side)), 2)
    return roi_align(channels, level, count, size, ratio, side) | {"rois": rois, "clockwise": True}


def rroi_align(batch: int, channels: int, count: int, tallest: float) -> Arguments:
    """Text lines (batch, cx, cy, h, w, degrees) on 640 x 640 crops."""
    height = log_uniform(count, tallest / 4, tallest)
    shape = [height, height * log_uniform(count, 2, 8), 30 * torch.randn(count)]
    rois = torch.cat([640 * torch.rand(count, 2), torch.stack(shape, 1)], 1)
    return {
        "input": torch.randn(batch, channels, 160, 160),
        "rois": with_batch_index(rois, batch),
        "output_size": (8, 64),
        "spatial_scale": 0.25,
    }


def nms(count: int) -> Arguments:
    return {"boxes": corners(clustered(count)[0]), "scores": torch.rand(count), "iou_threshold": 0.5}


def batched_nms(count: int, classes: int = 80) -> Arguments:
    boxes, owner = clustered(count)
    return {"boxes": corners(boxes), "scores": torch.rand(count), "idxs": owner % classes, "iou_threshold": 0.5}


def nms_rotated(count: int) -> Arguments:
    boxes, owner = clustered(count)
    angle = (torch.rand(count // 10)[owner] - 0.5) * math.pi + 0.1 * torch.randn(count)
    return {"boxes": torch.cat([boxes, angle[:, None]], 1), "scores": torch.rand(count), "iou_threshold": 0.1}


def box_iou_rotated(rows: int, columns: int) -> Arguments:
    return {"boxes1": with_angle(scattered(rows, 16, 256)), "boxes2": with_angle(scattered(columns, 16, 256))}


def warp(batch: int, channels: int, height: int, width: int) -> Arguments:
    """An identity grid plus a smooth flow of about eight pixels."""
    identity = F.affine_grid(torch.eye(2, 3).expand(batch, 2, 3), [batch, 1, height, width], False)
    flow = F.interpolate(8 * torch.randn(batch, 2, 8, 8), (height, width), mode="bicubic")
    grid = identity + flow.permute(0, 2, 3, 1) * torch.tensor([2 / width, 2 / height])
    return {"input": torch.randn(batch, channels, height, width), "grid": grid.contiguous()}


def point_sample() -> Arguments:
    """Mask2Former's loss: random points on one-channel masks."""
    return {"input": torch.randn(200, 1, 256, 256), "grid": 2 * torch.rand(200, 12544, 1, 2) - 1}


def lane_interp() -> Arguments:
    y = torch.linspace(250, 590, 35).expand(32, 4, 35)
    x = 1640 * torch.rand(32, 4, 1) + torch.randn(32, 4, 1) * (y - 250)
    return {"points": torch.stack([x, y], -1), "locations": torch.linspace(250, 590, 72), "direction": 0}


def deform_conv2d(channels: int, height: int, width: int) -> Arguments:
    return {
        "input": torch.randn(2, channels, height, width),
        "offset": 2 * torch.randn(2, 18, height, width),
        "weight": torch.randn(channels, channels, 3, 3) / (3 * channels**0.5),
        "mask": torch.rand(2, 9, height, width),
        "padding": (1, 1),
    }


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


def on_device(build: Callable[[], Arguments], device: str, seed: int = 0) -> Arguments:
    def move(value: Any) -> Any:
        if isinstance(value, list):
            return [move(item) for item in value]
        return value.to(device) if isinstance(value, torch.Tensor) else value

    torch.manual_seed(seed)
    return {name: move(value) for name, value in build().items()}


BUILDERS: dict[str, Callable[[], Arguments]] = {
    "roi_align/box_head": partial(roi_align, 256, 0, 1024, 7, 2, 112),
    "roi_align/mask_head": partial(roi_align, 256, 0, 256, 14, 2, 112),
    "roi_align/c4_adaptive": partial(roi_align, 1024, 2, 512, 14, 0, 640),
    "multiscale_roi_align/fpn": partial(multiscale_roi_align, 2000),
    "roi_align_rotated/box_head": partial(roi_align_rotated, 256, 0, 1024, 7, 2, 112),
    "rroi_align/text": partial(rroi_align, 8, 64, 256, 48),
    "nms/1k": partial(nms, 1_000),
    "nms/5k": partial(nms, 5_000),
    "nms/20k": partial(nms, 20_000),
    "nms/100k": partial(nms, 100_000),
    "batched_nms/5k": partial(batched_nms, 5_000),
    "batched_nms/30k": partial(batched_nms, 30_000),
    "nms_rotated/2k": partial(nms_rotated, 2_000),
    "nms_rotated/20k": partial(nms_rotated, 20_000),
    "box_iou_rotated/square": partial(box_iou_rotated, 2_000, 2_000),
    "box_iou_rotated/assign": partial(box_iou_rotated, 200, 200_000),
    "grid_sample/features": partial(warp, 8, 64, 256, 448),
    "grid_sample/image": partial(warp, 8, 3, 1024, 1024),
    "grid_sample/deep": partial(warp, 2, 256, 64, 112),
    "grid_sample/points": point_sample,
    "lane_interp/culane": lane_interp,
    "deform_conv2d/c3": partial(deform_conv2d, 128, 100, 168),
    "deform_conv2d/c4": partial(deform_conv2d, 256, 50, 84),
    "ms_deform_attn/encoder": partial(ms_deform_attn, None),
    "ms_deform_attn/decoder": partial(ms_deform_attn, 900),
}
WORKLOADS = {name: partial(on_device, build) for name, build in BUILDERS.items()}
