"""`rotated_roi`, of FOTS and other text spotters. Both functions return 0 unless rois have six columns."""

from torch import Tensor

from jitops.compat._modules._shared import Launcher, batch_and_plane

__all__ = ["roi_align_rotated_backward", "roi_align_rotated_forward"]

_POOL = Launcher("rroi_align_legacy")
_SPREAD = Launcher("rroi_align_legacy_backward")


def roi_align_rotated_forward(
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    features: Tensor,
    rois: Tensor,
    output: Tensor,
    idx_x: Tensor,
    idx_y: Tensor,
) -> int:
    if rois.shape[1:] != (6,):
        return 0
    _POOL(features, rois, pooled_height, pooled_width, spatial_scale, out=(output, idx_y, idx_x))
    return 1


def roi_align_rotated_backward(
    pooled_height: int,
    pooled_width: int,
    spatial_scale: float,
    grad_output: Tensor,
    rois: Tensor,
    grad_input: Tensor,
    idx_x: Tensor,
    idx_y: Tensor,
) -> int:
    if rois.shape[1:] != (6,):
        return 0
    grad_input.detach().add_(_SPREAD(grad_output, rois, idx_y, idx_x, *batch_and_plane(grad_input), spatial_scale))
    return 1
