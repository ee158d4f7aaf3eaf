from functools import partial
from random import Random

import torch

from benchmarks.contest import Contest, taking_rois
from benchmarks.inputs import Arguments, between, log_uniform, piled, with_batch_index
from jitops import ops


def rroi_align(
    batch: int, channels: int, count: int, tallest: float, output_size: tuple[int, int] = (8, 64)
) -> Arguments:
    """Text lines (batch, cx, cy, h, w, degrees) on 640 x 640 crops."""
    height = log_uniform(count, tallest / 4, tallest)
    shape = [height, height * log_uniform(count, 2, 8), 30 * torch.randn(count)]
    rois = torch.cat([640 * torch.rand(count, 2), torch.stack(shape, 1)], 1)
    return {
        "input": torch.randn(batch, channels, 160, 160),
        "rois": with_batch_index(rois, batch),
        "output_size": output_size,
        "spatial_scale": 0.25,
    }


# The original kernel is not on PyPI, so the peer is our own generic kernel. The bars were 4 and 1.5 times the speed of
# the original, which took 200 and 176 µs on an H100. The .csv file keeps them, as times.
CONTESTS = {
    "rroi_align": Contest(ours=taking_rois(ops.rroi_align), features=("input",), differentiable=("input",)),
}

WORKLOADS = {
    "rroi_align/text": partial(rroi_align, 8, 64, 256, 48),
}

EDGES = {
    "rroi_align/3_channels": partial(rroi_align, 8, 3, 256, 48),
    "rroi_align/17_channels": partial(rroi_align, 8, 17, 256, 48),
    "rroi_align/2048_channels": partial(rroi_align, 1, 2048, 32, 48),
    "rroi_align/1_roi": partial(rroi_align, 1, 64, 1, 48),
    "rroi_align/20k_rois": partial(rroi_align, 8, 64, 20_000, 48),
    "rroi_align/tiny_boxes": partial(rroi_align, 8, 64, 256, 2),
    "rroi_align/huge_boxes": partial(rroi_align, 8, 64, 256, 640),
    "rroi_align/piled": partial(piled, WORKLOADS["rroi_align/text"]),
}


def _spotters(random: Random) -> partial[Arguments]:
    """FOTS and its kin, whose output is as wide as the batch's longest word."""
    batch = random.choice([1, 4, 8, 16])
    return partial(
        rroi_align,
        batch=batch,
        channels=random.choice([32, 64, 128, 256]),
        count=batch * between(random, 4, 64),
        tallest=random.choice([32, 48, 96]),
        output_size=(random.choice([8, 11]), between(random, 32, 128)),
    )


SWEEP = {"rroi_align/spotters": _spotters}
