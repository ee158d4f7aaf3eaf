"""Inputs far from the usual ones: a variant that wins elsewhere must not lose here."""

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


def scattered_grid() -> Arguments:
    return {"input": torch.randn(4, 64, 128, 128), "grid": 2 * torch.rand(4, 128, 128, 2) - 1}


BUILDERS: dict[str, Callable[[], Arguments]] = {
    "roi_align/3_channels": partial(workloads.roi_align, 3, 0, 1024, 7, 2, 112),
    "roi_align/17_channels": partial(workloads.roi_align, 17, 0, 1024, 7, 2, 112),
    "roi_align/2048_channels": partial(workloads.roi_align, 2048, 2, 256, 7, 2, 448),
    "roi_align/1_roi": partial(workloads.roi_align, 256, 0, 1, 7, 2, 112),
    "roi_align/20k_rois": partial(workloads.roi_align, 256, 0, 20_000, 7, 2, 112),
    "roi_align/tiny_boxes": partial(workloads.roi_align, 256, 0, 1024, 7, 2, 4),
    "roi_align/huge_boxes": partial(workloads.roi_align, 256, 0, 1024, 7, 2, 4000),
    "roi_align/huge_adaptive": partial(workloads.roi_align, 64, 0, 128, 7, 0, 4000),
    "nms/disjoint": partial(boxes_in_a_row, 20_000, 10),
    "nms/identical": partial(boxes_in_a_row, 20_000, 0),
    "nms/chain": partial(boxes_in_a_row, 20_000, 3),
    "grid_sample/17_channels": partial(workloads.warp, 8, 17, 256, 448),
    "grid_sample/2048_channels": partial(workloads.warp, 2, 2048, 32, 56),
    "grid_sample/scattered": scattered_grid,
    "deform_conv2d/3_channels": partial(workloads.deform_conv2d, 3, 200, 336),
    "deform_conv2d/17_channels": partial(workloads.deform_conv2d, 17, 100, 168),
    "deform_conv2d/2048_channels": partial(workloads.deform_conv2d, 2048, 13, 21),
}
WORKLOADS = {name: partial(workloads.on_device, build) for name, build in BUILDERS.items()}
