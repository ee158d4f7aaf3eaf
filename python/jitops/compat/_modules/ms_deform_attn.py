"""Deformable DETR's `MultiScaleDeformableAttention`, and `groundingdino._C`. Nothing depends on `im2col_step`."""

from torch import Tensor

from jitops.compat._modules._shared import Launcher

__all__ = ["ms_deform_attn_backward", "ms_deform_attn_forward"]

_ATTEND = Launcher("ms_deform_attn")
SPREAD = Launcher("ms_deform_attn_backward")


def ms_deform_attn_forward(
    value: Tensor, shapes: Tensor, starts: Tensor, locations: Tensor, weights: Tensor, im2col_step: int
) -> Tensor:
    output: Tensor = _ATTEND(value, shapes, starts, locations, weights)
    return output


def ms_deform_attn_backward(
    value: Tensor,
    shapes: Tensor,
    starts: Tensor,
    locations: Tensor,
    weights: Tensor,
    grad_output: Tensor,
    im2col_step: int,
) -> list[Tensor]:
    return list(SPREAD(grad_output, value, shapes, starts, locations, weights))
