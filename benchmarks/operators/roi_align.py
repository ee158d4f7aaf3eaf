import math
from dataclasses import replace
from functools import partial
from random import Random

import torch
import torchvision
from torchvision.ops import poolers

from benchmarks.contest import Contest, Peer, taking_rois
from benchmarks.inputs import IMAGE_H, IMAGE_W, PYRAMID, Arguments, between, inside_image, scattered, with_batch_index
from jitops import ops


def roi_align(channels: int, level: int, count: int, size: int, ratio: int, side: float, batch: int = 2) -> Arguments:
    return {
        "input": torch.randn(batch, channels, *PYRAMID[level]),
        "rois": with_batch_index(inside_image(scattered(count, side / 7, side)), batch),
        "output_size": (size, size),
        "spatial_scale": 0.25 / 2**level,
        "sampling_ratio": ratio,
        "aligned": True,
    }


def multiscale_roi_align(count: int, batch: int = 2, channels: int = 256, size: int = 7, ratio: int = 2) -> Arguments:
    return {
        "features": [torch.randn(batch, channels, *sides) for sides in PYRAMID],
        "rois": with_batch_index(inside_image(scattered(count, 16, 640)), batch),
        "output_size": (size, size),
        "spatial_scales": [0.25, 0.125, 0.0625, 0.03125],
        "sampling_ratio": ratio,
        "aligned": False,
    }


def mask_targets(count: int = 128, masks: int = 2, size: int = 28) -> Arguments:
    """Mask R-CNN crops its targets from full-size masks."""
    crops = roi_align(1, 0, count, size, 0, 700, masks)
    return crops | {"input": torch.rand(masks, 1, IMAGE_H, IMAGE_W), "spatial_scale": 1.0}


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
CONTESTS["roi_align_targets"] = replace(CONTESTS["roi_align"], differentiable=())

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
    "18_coarse_rois": (128, 3, 18, 14, 0, 896),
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


def _pyramid_level(random: Random) -> partial[Arguments]:
    """mmdetection and detectron2 pool each level apart. The coarser the level, the fewer and larger its rois."""
    batch, level, size = random.choice([1, 2, 4, 8]), random.randrange(4), random.choice([7, 7, 14])
    count = batch * between(random, 64, 1000 if size == 7 else 128) >> level
    return partial(
        roi_align,
        channels=random.choice([128, 256, 256]),
        level=level,
        count=count,
        size=size,
        ratio=random.choice([0, 2]),
        side=112 << level,
        batch=batch,
    )


def _one_map(random: Random) -> partial[Arguments]:
    """C4 and DC5 detectors, and the region features of vision-language models."""
    batch = random.choice([1, 2])
    return partial(
        roi_align,
        channels=random.choice([512, 768, 1024, 2048]),
        level=random.choice([2, 2, 3]),
        count=batch * between(random, 16, 256),
        size=random.choice([7, 14]),
        ratio=random.choice([0, 2]),
        side=640,
        batch=batch,
    )


def _masks(random: Random) -> partial[Arguments]:
    """An image's objects, and its positive rois."""
    return partial(
        mask_targets, count=between(random, 16, 256), masks=between(random, 2, 30), size=random.choice([28, 28, 56])
    )


def _heads(random: Random) -> partial[Arguments]:
    """torchvision's box, mask and keypoint heads."""
    batch, size = random.choice([1, 2, 4]), random.choice([7, 7, 14])
    count = batch * between(random, *((256, 1000) if size == 7 else (16, 128)))
    return partial(
        multiscale_roi_align,
        count=count,
        batch=batch,
        channels=random.choice([128, 256, 256]),
        size=size,
        ratio=random.choice([0, 2, 2]),
    )


SWEEP = {
    "roi_align/pyramid_level": _pyramid_level,
    "roi_align/one_map": _one_map,
    "roi_align_targets/masks": _masks,
    "multiscale_roi_align/heads": _heads,
}
