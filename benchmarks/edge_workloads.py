"""Inputs far from the usual ones: a variant that wins elsewhere must not lose here."""

import math
from collections.abc import Callable
from functools import partial

import torch

from benchmarks import workloads
from benchmarks.workloads import Arguments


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


def overlapping_pairs(count: int, aligned: bool) -> Arguments:
    boxes1, boxes2 = torch.rand(2, count, 5) * torch.tensor([20, 20, 100, 100, math.pi]) + torch.tensor(
        [0, 0, 40, 40, 0]
    )
    return {"boxes1": boxes1, "boxes2": boxes2, "aligned": aligned}


def piled(workload: str) -> Arguments:
    """Every roi is the first, as when a batch is padded."""
    arguments = workloads.BUILDERS[workload]()
    return arguments | {"rois": arguments["rois"][:1].repeat(len(arguments["rois"]), 1)}


def mask_targets() -> Arguments:
    """Mask R-CNN crops its targets from full-size masks."""
    crops = workloads.roi_align(1, 0, 128, 28, 0, 700)
    return crops | {"input": torch.rand(2, 1, workloads.IMAGE_H, workloads.IMAGE_W), "spatial_scale": 1.0}


def one_huge_roi() -> Arguments:
    arguments = workloads.roi_align(256, 0, 1024, 7, 0, 112)
    arguments["rois"][500] = torch.tensor([0, 0, 0, workloads.IMAGE_W, workloads.IMAGE_H])
    return arguments


def zoomed(factor: float) -> Arguments:
    """The points crowd into the middle of the map; with a factor of 0, onto one spot."""
    arguments = workloads.warp(4, 64, 256, 448)
    return arguments | {"grid": arguments["grid"] * factor}


def scattered_grid() -> Arguments:
    return {"input": torch.randn(4, 64, 128, 128), "grid": 2 * torch.rand(4, 128, 128, 2) - 1}


def tenfold(workload: str, *batched: str) -> Arguments:
    """A usual workload with ten times the batch."""
    arguments = workloads.BUILDERS[workload]()
    return arguments | {name: torch.cat([arguments[name]] * 10) for name in batched}


# Channels, level of the pyramid, rois, bins, sampling ratio and the largest side.
POOLINGS = {
    "3_channels": (3, 0, 1024, 7, 2, 112),
    "17_channels": (17, 0, 1024, 7, 2, 112),
    "2048_channels": (2048, 2, 256, 7, 2, 448),
    "1_roi": (256, 0, 1, 7, 2, 112),
    "20k_rois": (256, 0, 20_000, 7, 2, 112),
    "tiny_boxes": (256, 0, 1024, 7, 2, 4),
    "huge_boxes": (256, 0, 1024, 7, 2, 4000),
    "huge_adaptive": (64, 0, 128, 7, 0, 4000),
}

BUILDERS: dict[str, Callable[[], Arguments]] = {
    **{f"roi_align/{name}": partial(workloads.roi_align, *shape) for name, shape in POOLINGS.items()},
    "roi_align/mask_targets": mask_targets,
    "roi_align/1_huge_roi": one_huge_roi,
    "multiscale_roi_align/1_roi": partial(workloads.multiscale_roi_align, 1),
    "multiscale_roi_align/20k_rois": partial(workloads.multiscale_roi_align, 20_000),
    **{f"roi_align_rotated/{name}": partial(workloads.roi_align_rotated, *shape) for name, shape in POOLINGS.items()},
    "roi_align_rotated/adaptive": partial(workloads.roi_align_rotated, 256, 0, 256, 7, 0, 300),
    "roi_align_rotated/piled": partial(piled, "roi_align_rotated/box_head"),
    "rroi_align/3_channels": partial(workloads.rroi_align, 8, 3, 256, 48),
    "rroi_align/17_channels": partial(workloads.rroi_align, 8, 17, 256, 48),
    "rroi_align/2048_channels": partial(workloads.rroi_align, 1, 2048, 32, 48),
    "rroi_align/1_roi": partial(workloads.rroi_align, 1, 64, 1, 48),
    "rroi_align/20k_rois": partial(workloads.rroi_align, 8, 64, 20_000, 48),
    "rroi_align/tiny_boxes": partial(workloads.rroi_align, 8, 64, 256, 2),
    "rroi_align/huge_boxes": partial(workloads.rroi_align, 8, 64, 256, 640),
    "rroi_align/piled": partial(piled, "rroi_align/text"),
    "nms/disjoint": partial(boxes_in_a_row, 20_000, 10),
    "nms/identical": partial(boxes_in_a_row, 20_000, 0),
    "nms/chain": partial(boxes_in_a_row, 20_000, 3),
    "nms/200k": partial(workloads.nms, 200_000),
    "batched_nms/1_class": partial(workloads.batched_nms, 30_000, 1),
    "batched_nms/3k_classes": partial(workloads.batched_nms, 30_000, 3_000),
    "nms_rotated/disjoint": partial(rotated_in_a_row, 5_000, 12),
    "nms_rotated/identical": partial(rotated_in_a_row, 5_000, 0),
    "nms_rotated/chain": partial(rotated_in_a_row, 5_000, 2),
    "box_iou_rotated/overlapping": partial(overlapping_pairs, 2_000, False),
    "box_iou_rotated/aligned": partial(overlapping_pairs, 200_000, True),
    "box_iou_rotated/1_row": partial(workloads.box_iou_rotated, 1, 200_000),
    "box_iou_rotated/1_column": partial(workloads.box_iou_rotated, 200_000, 1),
    "grid_sample/17_channels": partial(workloads.warp, 8, 17, 256, 448),
    "grid_sample/2048_channels": partial(workloads.warp, 2, 2048, 32, 56),
    "grid_sample/scattered": scattered_grid,
    "grid_sample/zoomed": partial(zoomed, 0.25),
    "grid_sample/collapsed": partial(zoomed, 0),
    "grid_sample/tenfold": partial(tenfold, "grid_sample/features", "input", "grid"),
    "deform_conv2d/3_channels": partial(workloads.deform_conv2d, 3, 200, 336),
    "deform_conv2d/17_channels": partial(workloads.deform_conv2d, 17, 100, 168),
    "deform_conv2d/2048_channels": partial(workloads.deform_conv2d, 2048, 13, 21),
    "deform_conv2d/tenfold": partial(tenfold, "deform_conv2d/c3", "input", "offset", "mask"),
    "ms_deform_attn/3_channels": partial(workloads.ms_deform_attn, None, 3),
    "ms_deform_attn/17_channels": partial(workloads.ms_deform_attn, None, 17),
    "ms_deform_attn/1_query": partial(workloads.ms_deform_attn, 1),
    "ms_deform_attn/tenfold": partial(
        tenfold, "ms_deform_attn/encoder", "value", "sampling_locations", "attention_weights"
    ),
}
WORKLOADS = {name: partial(workloads.on_device, build) for name, build in BUILDERS.items()}
