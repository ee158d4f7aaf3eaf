"""torchvision's operators: each schema, and the same call in the runtime's terms. They run below autograd."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from jitops.compat._errors import StandInValueError
from jitops.compat._modules._shared import Launcher

Function = Callable[..., Any]


class Kernel(NamedTuple):
    schema: str
    function: Function
    replaces: bool  # if not, it serves only where there is no binary


KERNELS: dict[str, Kernel] = {}

_POOLED = "float spatial_scale, SymInt pooled_height, SymInt pooled_width"
_INPUT_SIZES = "SymInt batch_size, SymInt channels, SymInt height, SymInt width"
_CONVOLUTION = (
    "Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, SymInt stride_h, SymInt stride_w,"
    " SymInt pad_h, SymInt pad_w, SymInt dilation_h, SymInt dilation_w, SymInt groups, SymInt offset_groups,"
    " bool use_mask"
)

_launcher = functools.cache(Launcher)


def _run(name: str, *arguments: Any) -> Any:
    return _launcher(name)(*arguments)


def _kernel(parameters: str, results: int = 1, *, replaces: bool = True) -> Callable[[Function], Function]:
    def enter(function: Function) -> Function:
        returned = "Tensor" if results == 1 else f"({', '.join(['Tensor'] * results)})"
        KERNELS[function.__name__] = Kernel(f"({parameters}) -> {returned}", function, replaces)
        return function

    return enter


@_kernel("Tensor dets, Tensor scores, float iou_threshold")
def nms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Any:
    return _run("nms", boxes, scores, iou_threshold, 0)


@_kernel(f"Tensor input, Tensor rois, {_POOLED}, int sampling_ratio, bool aligned")
def roi_align(input: Tensor, rois: Tensor, scale: float, rows: int, columns: int, ratio: int, aligned: bool) -> Any:
    return _run("roi_align", input, rois, rows, columns, scale, ratio, aligned, False, None)


@_kernel(f"Tensor grad, Tensor rois, {_POOLED}, {_INPUT_SIZES}, int sampling_ratio, bool aligned")
def _roi_align_backward(grad: Tensor, rois: Tensor, scale: float, _rows: int, _columns: int, *rest: Any) -> Any:
    batch, _, height, width, ratio, aligned = rest
    return _run("roi_align_backward", grad, rois, batch, height, width, scale, ratio, aligned, False, None)


@_kernel(f"Tensor input, Tensor rois, {_POOLED}", results=2)
def roi_pool(input: Tensor, rois: Tensor, scale: float, rows: int, columns: int) -> Any:
    return _run("roi_pool_argmax", input, rois, rows, columns, scale, False)


@_kernel(f"Tensor grad, Tensor rois, Tensor argmax, {_POOLED}, {_INPUT_SIZES}")
def _roi_pool_backward(grad: Tensor, rois: Tensor, argmax: Tensor, scale: float, *rest: int) -> Any:
    *_, batch, _, height, width = rest
    return _run("roi_pool_argmax_backward", grad, rois, argmax, batch, height, width, scale)


def _with_channel_mapping(pooled: Tensor) -> tuple[Tensor, Tensor]:
    """The channel that each element came from."""
    channels = torch.arange(math.prod(pooled.shape[1:]), dtype=torch.int32, device=pooled.device)
    return pooled, channels.view(pooled.shape[1:]).repeat(len(pooled), 1, 1, 1)


@_kernel(f"Tensor input, Tensor rois, {_POOLED}, int sampling_ratio", results=2)
def ps_roi_align(input: Tensor, rois: Tensor, scale: float, rows: int, columns: int, ratio: int) -> Any:
    return _with_channel_mapping(_run("ps_roi_align", input, rois, rows, columns, scale, ratio, False))


@_kernel(f"Tensor grad, Tensor rois, Tensor channel_mapping, {_POOLED}, int sampling_ratio, {_INPUT_SIZES}")
def _ps_roi_align_backward(grad: Tensor, rois: Tensor, _mapping: Tensor, scale: float, *rest: int) -> Any:
    *_, ratio, batch, _, height, width = rest
    return _run("ps_roi_align_backward", grad, rois, batch, height, width, scale, ratio, False)


@_kernel(f"Tensor input, Tensor rois, {_POOLED}", results=2)
def ps_roi_pool(input: Tensor, rois: Tensor, scale: float, rows: int, columns: int) -> Any:
    return _with_channel_mapping(_run("ps_roi_pool", input, rois, rows, columns, scale, False))


@_kernel(f"Tensor grad, Tensor rois, Tensor channel_mapping, {_POOLED}, {_INPUT_SIZES}")
def _ps_roi_pool_backward(grad: Tensor, rois: Tensor, _mapping: Tensor, scale: float, *rest: int) -> Any:
    *_, batch, _, height, width = rest
    return _run("ps_roi_pool_backward", grad, rois, batch, height, width, scale, False)


@_kernel(_CONVOLUTION)
def deform_conv2d(input: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor, *rest: Any) -> Any:
    *geometry, _, _, use_mask = rest  # the numbers of groups follow from the shapes
    if use_mask and mask.ndim == offset.ndim == 4 and 2 * mask.shape[1] != offset.shape[1]:
        # torchvision's callers know this error by its first words.
        raise StandInValueError(
            f"deform_conv2d: mask.shape[1] is not valid: it must be half of offset's {offset.shape[1]} channels,"
            f" got {mask.shape[1]}"
        )
    return _run("deform_conv2d", input, offset, weight, bias.to(weight.dtype), mask if use_mask else None, *geometry)


@_kernel(f"Tensor grad, {_CONVOLUTION}", results=5)
def _deform_conv2d_backward(
    grad: Tensor, input: Tensor, weight: Tensor, offset: Tensor, mask: Tensor, bias: Tensor, *rest: Any
) -> tuple[Tensor, ...]:
    *geometry, _, _, use_mask = rest
    given = (input, offset, weight, bias.to(weight.dtype), mask if use_mask else None)
    wanted = (True, True, True, True, use_mask)
    to_input, to_offset, to_weight, to_bias, to_mask = _run("deform_conv2d_backward", grad, *given, *geometry, *wanted)
    return to_input, to_weight, to_offset, to_mask if use_mask else torch.zeros_like(mask), to_bias.to(bias.dtype)


@_kernel("Tensor boxes1, Tensor boxes2")
def box_iou_rotated(*box_sets: Tensor) -> Any:
    """Its angles are counter-clockwise degrees, and its result is always float32."""
    wide = (boxes.to(torch.promote_types(boxes.dtype, torch.float32)) for boxes in box_sets)
    in_radians = (torch.cat([boxes[:, :4], boxes[:, 4:].deg2rad()], 1) for boxes in wide)
    return _run("box_iou_rotated", *in_radians, False, False).float()


@_kernel("Tensor dets, Tensor scores, float iou_threshold")
def qnms(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Any:
    """Neither a scale nor a zero point changes an overlap or an order."""
    return nms(boxes.float(), scores.double(), iou_threshold)


def nms_of_quantised(boxes: Tensor, scores: Tensor, iou_threshold: float) -> Any:
    """Releases that have no `qnms` hand quantised tensors to `nms` itself."""
    return nms(boxes.dequantize(), scores.dequantize(), iou_threshold)


@_kernel(
    "Tensor input, Tensor rois, float input_scale, int input_zero_point, float rois_scale, int rois_zero_point,"
    f" {_POOLED}, int sampling_ratio, bool aligned",
    replaces=False,
)
def qroi_align(
    input: Tensor, rois: Tensor, _scale: float, zero_point: int, rois_scale: float, rois_zero_point: int, *rest: Any
) -> Any:
    """The result is quantised as the input is, so their scale cancels."""
    pooled = roi_align(input.float() - zero_point, (rois.float() - rois_zero_point) * rois_scale, *rest)
    return (pooled.round() + zero_point).to(input.dtype)
