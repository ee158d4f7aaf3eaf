from functools import partial
from random import Random

import torchvision

from benchmarks.contest import Contest, Peer, taking_rois
from benchmarks.inputs import Arguments, between
from benchmarks.operators.roi_pool import roi_pool
from jitops import ops


def score_maps(batch: int, classes: int, count: int, size: int, **options: int) -> Arguments:
    """There is a map for each class and bin."""
    arguments = roi_pool(batch, classes * size**2, count, size)
    # torchvision's ps_roi_pool has wrong gradients for a box that reaches the last row or column, so none does.
    arguments["rois"][:, 1:] *= 0.93
    return arguments | options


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


def _thin_maps(random: Random) -> partial[Arguments]:
    """Light-Head R-CNN and ThunderNet."""
    batch = random.choice([1, 2, 4, 8])
    return partial(
        score_maps,
        batch=batch,
        classes=random.choice([5, 10]),
        count=batch * between(random, 128, 1000),
        size=7,
        sampling_ratio=random.choice([-1, 2, 2]),
    )


def _class_maps(random: Random) -> partial[Arguments]:
    """R-FCN's maps of boxes, and of the classes of VOC, ImageNet VID and COCO."""
    batch = random.choice([1, 2])
    return partial(
        score_maps,
        batch=batch,
        classes=random.choice([8, 21, 31, 81]),
        count=batch * between(random, 128, 1000),
        size=random.choice([3, 7, 7]),
    )


SWEEP = {"ps_roi_align/thin_maps": _thin_maps, "ps_roi_pool/class_maps": _class_maps}
