import math
from functools import partial

import torch
import torchvision
from torchvision.ops import poolers

from benchmarks.contest import Contest, Peer, taking_rois
from benchmarks.inputs import IMAGE_H, IMAGE_W, PYRAMID, Arguments, inside_image, scattered, with_batch_index
from jitops import ops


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


def mask_targets() -> Arguments:
    """Mask R-CNN crops its targets from full-size masks."""
    crops = roi_align(1, 0, 128, 28, 0, 700)
    return crops | {"input": torch.rand(2, 1, IMAGE_H, IMAGE_W), "spatial_scale": 1.0}


def one_huge_roi() -> Arguments:
    arguments = roi_align(256, 0, 1024, 7, 0, 112)
    arguments["rois"][500] = torch.tensor([0, 0, 0, IMAGE_W, IMAGE_H])
    return arguments


def _torchvision_pyramid(
    features: list[torch.Tensor],
    rois: torch.Tensor,
    output_size: list[int],
    spatial_scales: list[float],
    sampling_ratio: int,
    aligned: bool,
) -> torch.Tensor:
    """What MultiScaleRoIAlign runs once it has inferred its scales. It is never aligned."""
    mapper = poolers.LevelMapper(round(-math.log2(spatial_scales[0])), round(-math.log2(spatial_scales[-1])))
    per_image = list(rois[:, 1:].chunk(len(features[0])))
    output: torch.Tensor = poolers._multiscale_roi_align(
        features, per_image, output_size, sampling_ratio, spatial_scales, mapper
    )
    return output


CONTESTS = {
    "roi_align": Contest(
        ours=taking_rois(ops.roi_align),
        peers={"torchvision": Peer(taking_rois(torchvision.ops.roi_align), also_casts=("rois",))},
        features=("input",),
        differentiable=("input",),
    ),
    "multiscale_roi_align": Contest(
        ours=taking_rois(ops.multiscale_roi_align),
        peers={"torchvision": Peer(_torchvision_pyramid, also_casts=("rois",))},
        features=("features",),
        differentiable=("features",),
    ),
}

WORKLOADS = {
    "roi_align/box_head": partial(roi_align, 256, 0, 1024, 7, 2, 112),
    "roi_align/mask_head": partial(roi_align, 256, 0, 256, 14, 2, 112),
    "roi_align/c4_adaptive": partial(roi_align, 1024, 2, 512, 14, 0, 640),
    "multiscale_roi_align/fpn": partial(multiscale_roi_align, 2000),
}

# Channels, level of the pyramid, rois, bins, sampling ratio and the largest side.
UNUSUAL_SHAPES = {
    "3_channels": (3, 0, 1024, 7, 2, 112),
    "17_channels": (17, 0, 1024, 7, 2, 112),
    "2048_channels": (2048, 2, 256, 7, 2, 448),
    "1_roi": (256, 0, 1, 7, 2, 112),
    "20k_rois": (256, 0, 20_000, 7, 2, 112),
    "tiny_boxes": (256, 0, 1024, 7, 2, 4),
    "huge_boxes": (256, 0, 1024, 7, 2, 4000),
    "huge_adaptive": (64, 0, 128, 7, 0, 4000),
}

EDGES = {
    **{f"roi_align/{name}": partial(roi_align, *shape) for name, shape in UNUSUAL_SHAPES.items()},
    "roi_align/mask_targets": mask_targets,
    "roi_align/1_huge_roi": one_huge_roi,
    "multiscale_roi_align/1_roi": partial(multiscale_roi_align, 1),
    "multiscale_roi_align/20k_rois": partial(multiscale_roi_align, 20_000),
}
