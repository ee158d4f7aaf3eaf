from functools import partial

import torch
import torchvision

from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, noise, smooth_flow, tenfold
from jitops import ops


def deform_conv2d(channels: int, height: int, width: int) -> Arguments:
    return {
        "input": torch.randn(2, channels, height, width),
        "offset": 2 * torch.randn(2, 18, height, width),
        "weight": torch.randn(channels, channels, 3, 3) / (3 * channels**0.5),
        "mask": torch.rand(2, 9, height, width),
        "padding": (1, 1),
    }


def alignment(batch: int, filters: int, height: int, width: int, offset_groups: int) -> Arguments:
    """BasicVSR++ aligns two frames. Half the groups follow each frame's flow, and every tap strays by a few pixels."""
    flows = smooth_flow(2 * batch, height, width, 3).view(batch, 2, 1, 2, height, width)
    strays = 10 * (0.2 * noise(batch, 2, 9 * offset_groups // 2, 2, height, width)).tanh()
    return {
        "input": noise(batch, 2 * filters, height, width),
        "offset": (strays + flows.to(strays.device)).flatten(1, 3),
        "weight": torch.randn(filters, 2 * filters, 3, 3) / (3 * (2 * filters) ** 0.5),
        "bias": torch.randn(filters),
        "mask": noise(batch, 9 * offset_groups, height, width).sigmoid(),
        "padding": (1, 1),
    }


# Under autocast, convolutions make the offsets and the mask in half precision too.
_CONVOLVED = ("input", "offset", "weight", "mask")

CONTESTS = {
    "deform_conv2d": Contest(
        ours=ops.deform_conv2d,
        peers={"torchvision": Peer(torchvision.ops.deform_conv2d)},
        features=_CONVOLVED,
        differentiable=_CONVOLVED,
    ),
}

WORKLOADS = {
    "deform_conv2d/c3": partial(deform_conv2d, 128, 100, 168),
    "deform_conv2d/c4": partial(deform_conv2d, 256, 50, 84),
    "deform_conv2d/basicvsr": partial(alignment, 1, 64, 180, 320, 16),
}

EDGES = {
    "deform_conv2d/3_channels": partial(deform_conv2d, 3, 200, 336),
    "deform_conv2d/17_channels": partial(deform_conv2d, 17, 100, 168),
    "deform_conv2d/2048_channels": partial(deform_conv2d, 2048, 13, 21),
    "deform_conv2d/tenfold": partial(tenfold, WORKLOADS["deform_conv2d/c3"], "input", "offset", "mask"),
}
