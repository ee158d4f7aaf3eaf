from functools import partial
from random import Random

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer, taking_rois
from benchmarks.inputs import Arguments, between, piled, scattered, with_angle, with_batch_index
from benchmarks.operators.roi_align import UNUSUAL_SHAPES, roi_align
from jitops import ops


def roi_align_rotated(
    channels: int, level: int, count: int, size: int, ratio: int, side: float, batch: int = 2
) -> Arguments:
    rois = with_batch_index(with_angle(scattered(count, side / 7, side)), batch)
    return roi_align(channels, level, count, size, ratio, side, batch) | {"rois": rois, "clockwise": True}


CONTESTS = {
    "roi_align_rotated": Contest(
        ours=taking_rois(ops.roi_align_rotated),
        peers={mmcv_peers.NAME: Peer(mmcv_peers.roi_align_rotated, also_casts=("rois",))},
        features=("input",),
        differentiable=("input",),
    ),
}

WORKLOADS = {
    "roi_align_rotated/box_head": partial(roi_align_rotated, 256, 0, 1024, 7, 2, 112),
}

EDGES = {
    **{f"roi_align_rotated/{name}": partial(roi_align_rotated, *shape) for name, shape in UNUSUAL_SHAPES.items()},
    "roi_align_rotated/adaptive": partial(roi_align_rotated, 256, 0, 256, 7, 0, 300),
    "roi_align_rotated/piled": partial(piled, WORKLOADS["roi_align_rotated/box_head"]),
}


def _aerial(random: Random) -> partial[Arguments]:
    """Oriented R-CNN and RoI Transformer, a level at a time."""
    batch, level = random.choice([1, 2, 4]), random.randrange(4)
    return partial(
        roi_align_rotated,
        channels=256,
        level=level,
        count=batch * between(random, 256, 2000) >> level,
        size=7,
        ratio=random.choice([0, 2, 2]),
        side=112 << level,
        batch=batch,
    )


SWEEP = {"roi_align_rotated/aerial": _aerial}
