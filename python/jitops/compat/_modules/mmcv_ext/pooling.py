"""Pooling of regions."""

from torch import Tensor

from jitops.compat._errors import StandInValueError
from jitops.compat._modules._shared import Launcher, batch_and_plane

_AVERAGE = Launcher("roi_align")
_SPREAD_AVERAGE = Launcher("roi_align_backward")
_LARGEST_SAMPLE = Launcher("roi_align_argmax")
_SPREAD_LARGEST_SAMPLE = Launcher("roi_align_argmax_backward")
_LARGEST_PIXEL = Launcher("roi_pool_argmax")
_SPREAD_LARGEST_PIXEL = Launcher("roi_pool_argmax_backward")
_ROTATED = Launcher("roi_align_rotated")
_SPREAD_ROTATED = Launcher("roi_align_rotated_backward")


def roi_align_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    arguments = input, rois, aligned_height, aligned_width, spatial_scale, sampling_ratio, aligned
    if _takes_max(pool_mode):
        _LARGEST_SAMPLE(*arguments, out=(output, argmax_y, argmax_x))
    else:
        _AVERAGE(*arguments, out=(output,))


def roi_align_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax_y: Tensor,
    argmax_x: Tensor,
    grad_input: Tensor,
    aligned_height: int,
    aligned_width: int,
    spatial_scale: float,
    sampling_ratio: int,
    pool_mode: int,
    aligned: bool,
) -> None:
    geometry = *batch_and_plane(grad_input), spatial_scale, sampling_ratio, aligned
    if _takes_max(pool_mode):
        _SPREAD_LARGEST_SAMPLE(grad_output, rois, argmax_y, argmax_x, *geometry, out=(grad_input,))
    else:
        _SPREAD_AVERAGE(grad_output, rois, *geometry, out=(grad_input,))


def roi_pool_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    argmax: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    _LARGEST_PIXEL(input, rois, pooled_height, pooled_width, spatial_scale, out=(output, argmax))


def roi_pool_backward(
    grad_output: Tensor,
    rois: Tensor,
    argmax: Tensor,
    grad_input: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
) -> None:
    _SPREAD_LARGEST_PIXEL(grad_output, rois, argmax, *batch_and_plane(grad_input), spatial_scale, out=(grad_input,))


def roi_align_rotated_forward(
    input: Tensor,
    rois: Tensor,
    output: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    *sampling: int,
    **named: int,
) -> None:
    _ROTATED(input, rois, pooled_height, pooled_width, spatial_scale, *_sampling(*sampling, **named), out=(output,))


def roi_align_rotated_backward(
    grad_output: Tensor,
    rois: Tensor,
    grad_input: Tensor,
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    *sampling: int,
    **named: int,
) -> None:
    geometry = *batch_and_plane(grad_input), spatial_scale, *_sampling(*sampling, **named)
    # mmcv gives grad_input the dtype of the rois, which under mixed precision is not that of the features.
    _SPREAD_ROTATED(grad_output.to(grad_input.dtype), rois, *geometry, out=(grad_input,))


def _takes_max(pool_mode: int) -> bool:
    if pool_mode not in (0, 1):
        raise StandInValueError(f"roi_align: pool_mode must be 0 (max) or 1 (avg), got {pool_mode!r}")
    return pool_mode == 0


def _sampling(
    sampling_ratio: int = 0, aligned: int = True, clockwise: int = False, *, sample_num: int | None = None
) -> tuple[int, int, int]:
    """mmcv said `sample_num` through 1.4.5."""
    return sampling_ratio if sample_num is None else sample_num, aligned, clockwise
