from functools import partial
from random import Random

import torch
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments
from jitops import ops


def features(shape: tuple[int, ...], max_displacement: int, dilation_patch: int = 1) -> Arguments:
    inputs = {"input1": torch.randn(shape), "input2": torch.randn(shape)}
    return inputs | {"max_displacement": max_displacement, "dilation_patch": dilation_patch}


def _mmcv(input1: Tensor, input2: Tensor, max_displacement: int, dilation_patch: int) -> Tensor:
    kernels, side = mmcv_peers.kernels_of("correlation"), 2 * max_displacement + 1
    images, _, height, width = input1.shape
    settings = (1, 1, side, side, 0, 0, 1, 1, dilation_patch, dilation_patch, 1, 1)

    def with_channels_last() -> list[Tensor]:
        return [each.detach().permute(0, 2, 3, 1).contiguous() for each in (input1, input2)]

    def backward(grad: Tensor, grad_input1: Tensor, grad_input2: Tensor) -> None:
        first, second = with_channels_last()
        launch = (images, height, width), 512, side * side * grad.element_size()
        kernels.correlation_backward_cuda_kernel_input1[launch](grad, second, grad_input1, *settings)
        kernels.correlation_backward_cuda_kernel_input2[launch](grad, first, grad_input2, *settings)

    output = input1.new_zeros(images, side, side, height, width)
    forward = kernels.correlation_forward_cuda_kernel[(images, (height + 3) // 4, (width + 3) // 4), (32, 4, 4)]
    forward(*with_channels_last(), output, *settings, height, width)
    differentiable: Tensor = mmcv_peers.Differentiable.apply(output, backward, input1, input2)
    return differentiable


CONTESTS = {
    "correlation": Contest(
        ours=ops.correlation,
        peers={mmcv_peers.NAME: Peer(_mmcv)},
        features=("input1", "input2"),
        differentiable=("input1", "input2"),
    )
}

WORKLOADS = {
    "correlation/fine": partial(features, (8, 32, 96, 112), 4),
    "correlation/coarse": partial(features, (8, 96, 24, 28), 4),
    "correlation/wide": partial(features, (8, 256, 48, 64), 10, 2),
}


def _pyramids(random: Random) -> partial[Arguments]:
    """PWC-Net and LiteFlowNet, at each level."""
    height, width = random.choice([(384, 448), (384, 768), (448, 1024)])
    level, channels = random.choice([(2, 32), (3, 64), (4, 96), (5, 128), (6, 196)])
    return partial(
        features,
        shape=(random.choice([1, 4, 8]), channels, height >> level, width >> level),
        max_displacement=random.choice([3, 4, 4]),
    )


def _far(random: Random) -> partial[Arguments]:
    """FlowNetC, and trackers that search as far."""
    sides = random.choice([(40, 56), (48, 64), (48, 96), (56, 128)])
    displacement, dilation = random.choice([(10, 2), (10, 2), (8, 1), (5, 1)])
    return partial(
        features,
        shape=(random.choice([1, 2, 4, 8]), random.choice([128, 256]), *sides),
        max_displacement=displacement,
        dilation_patch=dilation,
    )


SWEEP = {"correlation/pyramids": _pyramids, "correlation/far": _far}
