"""The loss is offered only through the stand-in for mmcv, so both sides are wrapped as mmcv's Python wraps them."""

from collections.abc import Callable
from functools import partial
from random import Random

import torch
from torch import Tensor

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, Peer
from benchmarks.inputs import Arguments, between

GAMMA, ALPHA = 2.0, 0.25
# Takes "forward" or "backward", the logits, the targets, and the array to fill.
Launch = Callable[[str, Tensor, Tensor, Tensor], None]


def logits(anchors: int, classes: int) -> Arguments:
    """A dense detector's. One anchor in a hundred has an object, and the others have the label after the last class."""
    target = torch.randint(classes, (anchors,)).where(torch.rand(anchors) < 0.01, classes)
    return {"input": torch.randn(anchors, classes) - 4, "target": target}


def _loss(launch: Launch, input: Tensor, target: Tensor) -> Tensor:
    def backward(grad: Tensor, grad_input: Tensor) -> None:
        launch("backward", input.detach(), target, grad_input)
        grad_input *= grad

    output = torch.zeros_like(input)
    launch("forward", input.detach(), target, output)
    differentiable: Tensor = mmcv_peers.Differentiable.apply(output, backward, input)
    return differentiable


def _ours(direction: str, input: Tensor, target: Tensor, result: Tensor) -> None:
    from jitops.compat._modules.mmcv_ext import focal_loss

    getattr(focal_loss, f"sigmoid_focal_loss_{direction}")(input, target, input.new_empty(0), result, GAMMA, ALPHA)


def _mmcv(direction: str, input: Tensor, target: Tensor, result: Tensor) -> None:
    kernel = mmcv_peers.kernels_of("focal_loss")[f"sigmoid_focal_loss_{direction}_cuda_kernel"]
    kernel[mmcv_peers.grid_for(input.numel())](input.numel(), input, target, None, result, GAMMA, ALPHA, input.shape[1])


CONTESTS = {
    "sigmoid_focal_loss": Contest(
        ours=partial(_loss, _ours),
        peers={mmcv_peers.NAME: Peer(partial(_loss, _mmcv))},
        features=("input",),
        differentiable=("input",),
    ),
}


def _dense_heads(random: Random) -> partial[Arguments]:
    """From one coarse level of RetinaNet to all of its levels, on data sets with few classes and with many."""
    return partial(logits, anchors=between(random, 5_000, 400_000), classes=random.choice([1, 3, 10, 15, 20, 80]))


SWEEP = {"sigmoid_focal_loss/dense_heads": _dense_heads}
