from collections.abc import Callable
from typing import Any

import torch
import torchvision

from benchmarks.contest import Contest
from jitops import ops


def _taking_rois(function: Callable[..., torch.Tensor]) -> Callable[..., torch.Tensor]:
    def call(rois: torch.Tensor, **arguments: Any) -> torch.Tensor:
        return function(boxes=rois, **arguments)

    return call


CONTESTS = {
    "roi_align": Contest(
        ours=_taking_rois(ops.roi_align),
        peers={"torchvision": _taking_rois(torchvision.ops.roi_align)},
        features=("input",),
        differentiable=("input",),
        peer_also_casts=("rois",),
    ),
}
