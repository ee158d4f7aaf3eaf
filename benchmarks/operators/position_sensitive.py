from functools import partial

import torchvision

from benchmarks.contest import Contest, Peer, taking_rois
from benchmarks.inputs import Arguments
from benchmarks.operators.roi_pool import roi_pool
from jitops import ops


def score_maps(batch: int, classes: int, count: int, size: int, **options: int) -> Arguments:
    """There is a map for each class and bin."""
    return roi_pool(batch, classes * size**2, count, size) | options


CONTESTS = {
    name: Contest(
        ours=taking_rois(getattr(ops, name)),
        peers={"torchvision": Peer(taking_rois(getattr(torchvision.ops, name)), also_casts=("rois",))},
        features=("input",),
        differentiable=("input",),
    )
    for name in ("ps_roi_align", "ps_roi_pool")
}

WORKLOADS = {
    "ps_roi_align/light_head": partial(score_maps, 2, 10, 1024, 7, sampling_ratio=2),
    "ps_roi_pool/rfcn": partial(score_maps, 2, 21, 600, 7),
}
