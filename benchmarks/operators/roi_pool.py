from functools import partial
from random import Random

import torch
import torchvision

from benchmarks.contest import Contest, Peer, taking_rois
from benchmarks.inputs import PYRAMID, Arguments, between, inside_image, scattered, with_batch_index
from jitops import ops


def roi_pool(batch: int, channels: int, count: int, size: int) -> Arguments:
    """Proposals of every size on one map, whose stride is 16."""
    return {
        "input": torch.randn(batch, channels, *PYRAMID[2]),
        "rois": with_batch_index(inside_image(scattered(count, 32, 640)), batch),
        "output_size": (size, size),
        "spatial_scale": 1 / 16,
    }


CONTESTS = {
    "roi_pool": Contest(
        ours=taking_rois(ops.roi_pool),
        peers={"torchvision": Peer(taking_rois(torchvision.ops.roi_pool), also_casts=("rois",))},
        features=("input",),
        differentiable=("input",),
    ),
}

WORKLOADS = {"roi_pool/vgg": partial(roi_pool, 2, 512, 512, 7)}


def _detectors(random: Random) -> partial[Arguments]:
    """Fast R-CNN, Faster R-CNN and weakly supervised detectors, on VGG or ResNet."""
    batch = random.choice([1, 2, 4])
    return partial(
        roi_pool,
        batch=batch,
        channels=random.choice([256, 512, 1024]),
        count=batch * between(random, 64, 1000),
        size=random.choice([6, 7]),
    )


SWEEP = {"roi_pool/detectors": _detectors}
