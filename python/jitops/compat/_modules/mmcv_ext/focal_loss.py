"""Elementwise focal loss and its derivative. An empty `weight` stands for none."""

from torch import Tensor

from jitops.compat._modules._shared import Launcher

_LOSS = Launcher("sigmoid_focal_loss")
_DERIVATIVE = Launcher("sigmoid_focal_loss_backward")


def sigmoid_focal_loss_forward(
    input: Tensor, target: Tensor, weight: Tensor, output: Tensor, gamma: float, alpha: float
) -> None:
    _LOSS(input, target, weight if weight.numel() else None, gamma, alpha, out=(output,))


def sigmoid_focal_loss_backward(
    input: Tensor, target: Tensor, weight: Tensor, grad_input: Tensor, gamma: float, alpha: float
) -> None:
    _DERIVATIVE(input, target, weight if weight.numel() else None, gamma, alpha, out=(grad_input,))
