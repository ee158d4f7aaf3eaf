"""Deformable convolution and attention. The runtime has its own workspace, so `columns` and `ones` are unused."""

from typing import NamedTuple

from torch import Tensor

from jitops.compat._errors import StandInValueError
from jitops.compat._modules import ms_deform_attn
from jitops.compat._modules._shared import Launcher

_CONVOLVE = Launcher("deform_conv2d")
_SPREAD = Launcher("deform_conv2d_backward")
_STRICT_BOUNDS = True  # a sample at exactly -1 is outside, and its position gets no gradient


class _Layer(NamedTuple):
    """The scalars that end a call of a modulated function."""

    kernel_h: int
    kernel_w: int
    stride_h: int
    stride_w: int
    pad_h: int
    pad_w: int
    dilation_h: int
    dilation_w: int
    group: int
    deformable_group: int
    with_bias: int = False

    def geometry(self, input: Tensor, offset: Tensor, weight: Tensor) -> tuple[int, ...]:
        """Strides, padding and dilation. The runtime takes the rest from shapes, which must therefore agree."""
        kernel = self.kernel_h, self.kernel_w
        offsets = 2 * self.kernel_h * self.kernel_w * self.deformable_group
        if (
            weight.shape[2:] != kernel
            or input.shape[1:2] != (weight.shape[1] * self.group,)
            or offset.shape[1:2] != (offsets,)
        ):
            raise StandInValueError(
                f"deform_conv: a kernel of {kernel} with group={self.group} and "
                f"deformable_group={self.deformable_group} does not suit input {list(input.shape)}, "
                f"offset {list(offset.shape)} and weight {list(weight.shape)}"
            )
        return self.stride_h, self.stride_w, self.pad_h, self.pad_w, self.dilation_h, self.dilation_w


def _plain_layer(
    kW: int,
    kH: int,
    dW: int,
    dH: int,
    padW: int,
    padH: int,
    dilationW: int,
    dilationH: int,
    group: int,
    deformable_group: int,
    im2col_step: int = 1,
) -> _Layer:
    """The functions without a mask put widths first."""
    return _Layer(kH, kW, dH, dW, padH, padW, dilationH, dilationW, group, deformable_group)


def _differentiate(
    grad_output: Tensor,
    tensors: tuple[Tensor, Tensor, Tensor, Tensor | None, Tensor | None],
    geometry: tuple[int, ...],
    gradients: tuple[Tensor | None, ...],
) -> None:
    """`tensors` and their `gradients` are in the order input, offset, weight, bias, mask. None is not wanted."""
    wanted, channels_last = (each is not None for each in gradients), False
    _SPREAD(grad_output, *tensors, *geometry, *wanted, channels_last, _STRICT_BOUNDS, out=gradients)


def deform_conv_forward(
    input: Tensor,
    weight: Tensor,
    offset: Tensor,
    output: Tensor,
    columns: Tensor,
    ones: Tensor,
    *scalars: int,
    **named: int,
) -> None:
    geometry = _plain_layer(*scalars, **named).geometry(input, offset, weight)
    _CONVOLVE(input, offset, weight, None, None, *geometry, out=(output,))


def deform_conv_backward_input(
    input: Tensor,
    offset: Tensor,
    grad_output: Tensor,
    grad_input: Tensor,
    grad_offset: Tensor,
    weight: Tensor,
    columns: Tensor,
    *scalars: int,
    **named: int,
) -> None:
    geometry = _plain_layer(*scalars, **named).geometry(input, offset, weight)
    gradients = grad_input, grad_offset, None, None, None
    _differentiate(grad_output, (input, offset, weight, None, None), geometry, gradients)


def deform_conv_backward_parameters(
    input: Tensor,
    offset: Tensor,
    grad_output: Tensor,
    grad_weight: Tensor,
    columns: Tensor,
    ones: Tensor,
    *scalars: int,
    scale: float = 1,
    **named: int,
) -> None:
    if len(scalars) > 10:
        scalars, scale = scalars[:10], scalars[10]
    geometry = _plain_layer(*scalars, **named).geometry(input, offset, grad_weight)
    # The weight is not given, and its own gradient depends only on its shape.
    tensors = input, offset, grad_weight, None, None
    _differentiate(grad_output, tensors, geometry, (None, None, grad_weight, None, None))
    if scale != 1:
        grad_weight.detach().mul_(scale)


def modulated_deform_conv_forward(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    ones: Tensor,
    offset: Tensor,
    mask: Tensor,
    output: Tensor,
    columns: Tensor,
    *scalars: int,
    **named: int,
) -> None:
    layer = _Layer(*scalars, **named)
    geometry = layer.geometry(input, offset, weight)
    _CONVOLVE(input, offset, weight, bias if layer.with_bias else None, mask, *geometry, out=(output,))


def modulated_deform_conv_backward(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    ones: Tensor,
    offset: Tensor,
    mask: Tensor,
    columns: Tensor,
    grad_input: Tensor,
    grad_weight: Tensor,
    grad_bias: Tensor,
    grad_offset: Tensor,
    grad_mask: Tensor,
    grad_output: Tensor,
    *scalars: int,
    **named: int,
) -> None:
    layer = _Layer(*scalars, **named)
    gradients = grad_input, grad_offset, grad_weight, grad_bias if layer.with_bias else None, grad_mask
    _differentiate(grad_output, (input, offset, weight, None, mask), layer.geometry(input, offset, weight), gradients)


def ms_deform_attn_backward(
    value: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    grad_output: Tensor,
    grad_value: Tensor,
    grad_locations: Tensor,
    grad_weights: Tensor,
    im2col_step: int,
) -> None:
    gradients = grad_value, grad_locations, grad_weights
    tensors, wanted = (value, shapes, starts, locations, weights), (True, True, True)
    ms_deform_attn.SPREAD(grad_output, *tensors, *wanted, _STRICT_BOUNDS, out=gradients)
