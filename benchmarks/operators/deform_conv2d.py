from functools import partial

import torch
import torchvision

from benchmarks.contest import Contest
from benchmarks.inputs import Arguments, tenfold
from jitops import ops


def deform_conv2d(channels: int, height: int, width: int) -> Arguments:
    return {
        "input": torch.randn(2, channels, height, width),
        "offset": 2 * torch.randn(2, 18, height, width),
        "weight": torch.randn(channels, channels, 3, 3) / (3 * channels**0.5),
        "mask": torch.rand(2, 9, height, width),
        "padding": (1, 1),
    }


# Under autocast, convolutions make the offsets and the mask in half precision too.
_CONVOLVED = ("input", "offset", "weight", "mask")

CONTESTS = {
    "deform_conv2d": Contest(
        ours=ops.deform_conv2d,
        peers={"torchvision": torchvision.ops.deform_conv2d},
        features=_CONVOLVED,
        differentiable=_CONVOLVED,
    ),
}

WORKLOADS = {
    "deform_conv2d/c3": partial(deform_conv2d, 128, 100, 168),
    "deform_conv2d/c4": partial(deform_conv2d, 256, 50, 84),
}

EDGES = {
    "deform_conv2d/3_channels": partial(deform_conv2d, 3, 200, 336),
    "deform_conv2d/17_channels": partial(deform_conv2d, 17, 100, 168),
    "deform_conv2d/2048_channels": partial(deform_conv2d, 2048, 13, 21),
    "deform_conv2d/tenfold": partial(tenfold, WORKLOADS["deform_conv2d/c3"], "input", "offset", "mask"),
}
