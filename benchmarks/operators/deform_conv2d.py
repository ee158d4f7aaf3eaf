from functools import cache, partial
from random import Random
from typing import Any

import torch
import torchvision

from benchmarks.contest import Contest, Peer
from benchmarks.inputs import PYRAMID, Arguments, noise, smooth_flow, tenfold
from jitops import ops


def deform_conv2d(channels: int, height: int, width: int) -> Arguments:
    return {
        "input": torch.randn(2, channels, height, width),
        "offset": 2 * torch.randn(2, 18, height, width),
        "weight": torch.randn(channels, channels, 3, 3) / (3 * channels**0.5),
        "mask": torch.rand(2, 9, height, width),
        "padding": (1, 1),
    }


def layer(
    batch: int, channels: int, filters: int, height: int, width: int, stride: int, groups: int, has_mask: bool
) -> Arguments:
    """Any 3 x 3 layer with one group of offsets. The height and width are its output's."""
    return {
        "input": torch.randn(batch, channels, height * stride, width * stride),
        "offset": 2 * torch.randn(batch, 18, height, width),
        "weight": torch.randn(filters, channels // groups, 3, 3) / (3 * (channels // groups) ** 0.5),
        "stride": (stride, stride),
        "padding": (1, 1),
    } | ({"mask": torch.rand(batch, 9, height, width)} if has_mask else {})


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


def _deformops(**arguments: Any) -> torch.Tensor:
    from deformops.integrations.torchvision import deform_conv2d

    output: torch.Tensor = deform_conv2d(**arguments)
    return output


@cache
def _deformops_tunings() -> list[tuple[Any, list[Any]]]:
    """Its autotuners, each with the tilings that it tries: 24 forward and 16 backward."""
    from deformops.backends.triton._kernels import conv_deform2d as kernels

    return [(tuner, tuner.configs) for tuner in (kernels._conv_forward_kernel, kernels._conv_backward_kernel)]


def _keep_one_tiling(index: int) -> None:
    for tuner, tilings in _deformops_tunings():
        tuner.configs = [tilings[index % len(tilings)]]


# Under autocast, convolutions make the offsets and the mask in half precision too.
_CONVOLVED = ("input", "offset", "weight", "bias", "mask")

CONTESTS = {
    "deform_conv2d": Contest(
        ours=ops.deform_conv2d,
        peers={
            "torchvision": Peer(torchvision.ops.deform_conv2d),
            "deformops": Peer(
                _deformops, is_slow_to_start=True, tilings=[partial(_keep_one_tiling, index) for index in range(24)]
            ),
        },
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
    "deform_conv2d/small_frame": partial(alignment, 1, 32, 64, 112, 16),
    "deform_conv2d/tenfold": partial(tenfold, WORKLOADS["deform_conv2d/c3"], "input", "offset", "mask"),
}


def _backbones(random: Random) -> partial[Arguments]:
    """The last three stages of ResNet and ResNeXt. The first block of each has a stride of 2."""
    stage, groups = random.randint(1, 3), random.choice([1, 1, 1, 32])
    channels, (height, width) = (64 if groups == 1 else 128) << stage, PYRAMID[stage]
    return partial(
        layer,
        batch=random.choice([1, 2, 4]),
        channels=channels,
        filters=channels,
        height=height,
        width=width,
        stride=random.choice([1, 1, 2]),
        groups=groups,
        has_mask=random.choice([False, True]),
    )


def _necks(random: Random) -> partial[Arguments]:
    """CenterNet's upsampling, and the heads of dense detectors."""
    channels, filters, side = random.choice(
        [(64, 64, 128), (128, 64, 64), (256, 128, 32), (512, 256, 16), (256, 256, 80)]
    )
    return partial(
        layer,
        batch=random.choice([1, 2, 8, 16]),
        channels=channels,
        filters=filters,
        height=side,
        width=side,
        stride=1,
        groups=1,
        has_mask=True,
    )


def _video(random: Random) -> partial[Arguments]:
    """Video restoration, on training crops and on whole frames."""
    batch, height, width = random.choice([(8, 64, 64), (2, 64, 64), (1, 64, 112), (1, 144, 176), (1, 180, 320)])
    return partial(
        alignment,
        batch=batch,
        filters=random.choice([32, 64, 64, 128]),
        height=height,
        width=width,
        offset_groups=random.choice([8, 16]),
    )


SWEEP = {"deform_conv2d/backbones": _backbones, "deform_conv2d/necks": _necks, "deform_conv2d/video": _video}
