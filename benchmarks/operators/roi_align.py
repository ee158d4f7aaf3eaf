import math

import torch
import torchvision
from torchvision.ops import poolers

from benchmarks.contest import Contest, taking_rois
from jitops import ops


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
    "multiscale_roi_align": Contest(
        ours=taking_rois(ops.multiscale_roi_align),
        peers={"torchvision": _torchvision_pyramid},
        features=("features",),
        differentiable=("features",),
    ),
    "roi_align": Contest(
        ours=taking_rois(ops.roi_align),
        peers={"torchvision": taking_rois(torchvision.ops.roi_align)},
        features=("input",),
        differentiable=("input",),
        peer_also_casts=("rois",),
    ),
}
