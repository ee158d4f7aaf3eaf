"""The cost volume of optical flow."""

from torch import Tensor

from jitops.compat._errors import StandInValueError
from jitops.compat._modules._shared import Launcher

_FORWARD = Launcher("correlation")
_BACKWARD = Launcher("correlation_backward")


def correlation_forward(
    input1: Tensor,
    input2: Tensor,
    output: Tensor,
    kH: int,
    kW: int,
    patchH: int,
    patchW: int,
    padH: int,
    padW: int,
    dilationH: int,
    dilationW: int,
    dilation_patchH: int,
    dilation_patchW: int,
    dH: int,
    dW: int,
) -> None:
    settings = (kH, kW, dH, dW, padH, padW, dilationH, dilationW, dilation_patchH, dilation_patchW)
    _FORWARD(input1, input2, _radius(patchH, patchW), *settings, out=(output,))


def correlation_backward(
    grad_output: Tensor,
    input1: Tensor,
    input2: Tensor,
    grad_input1: Tensor,
    grad_input2: Tensor,
    kH: int,
    kW: int,
    patchH: int,
    patchW: int,
    padH: int,
    padW: int,
    dilationH: int,
    dilationW: int,
    dilation_patchH: int,
    dilation_patchW: int,
    dH: int,
    dW: int,
) -> None:
    settings = (kH, kW, dH, dW, padH, padW, dilationH, dilationW, dilation_patchH, dilation_patchW, True, True)
    _BACKWARD(grad_output, input1, input2, _radius(patchH, patchW), *settings, out=(grad_input1, grad_input2))


def _radius(height: int, width: int) -> int:
    """mmcv's wrapper makes no other patch."""
    if height != width or height % 2 == 0:
        raise StandInValueError(f"correlation: the patch must be square with an odd side, got {height} by {width}")
    return height // 2
