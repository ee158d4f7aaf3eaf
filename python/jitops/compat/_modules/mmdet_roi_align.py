"""mmdetection 1.x's `roi_align_cuda`. Version 1's functions return 0 unless rois have five columns."""

from torch import Tensor

from jitops.compat._modules._shared import Launcher, batch_and_plane

__all__ = ["backward", "backward_v1", "backward_v2", "forward", "forward_v1", "forward_v2"]

_POOL_V1 = Launcher("roi_align_legacy")
_SPREAD_V1 = Launcher("roi_align_legacy_backward")
_POOL_V2 = Launcher("roi_align")
_SPREAD_V2 = Launcher("roi_align_backward")


def forward(
    features: Tensor, rois: Tensor, out_h: int, out_w: int, spatial_scale: float, sample_num: int, output: Tensor
) -> int:
    if rois.shape[1:] != (5,):
        return 0
    _POOL_V1(features, rois, out_h, out_w, spatial_scale, sample_num, out=(output,))
    return 1


def backward(
    grad_output: Tensor, rois: Tensor, out_h: int, out_w: int, spatial_scale: float, sample_num: int, grad_input: Tensor
) -> int:
    if rois.shape[1:] != (5,):
        return 0
    grad_input.detach().add_(_SPREAD_V1(grad_output, rois, *batch_and_plane(grad_input), spatial_scale, sample_num))
    return 1


forward_v1, backward_v1 = forward, backward


def forward_v2(
    features: Tensor, rois: Tensor, spatial_scale: float, out_h: int, out_w: int, sample_num: int, aligned: bool
) -> Tensor:
    output: Tensor = _POOL_V2(features, rois, out_h, out_w, spatial_scale, sample_num, aligned)
    return output


def backward_v2(
    grad_output: Tensor,
    rois: Tensor,
    spatial_scale: float,
    out_h: int,
    out_w: int,
    batch: int,
    channels: int,
    height: int,
    width: int,
    sample_num: int,
    aligned: bool,
) -> Tensor:
    grad_input: Tensor = _SPREAD_V2(grad_output, rois, batch, height, width, spatial_scale, sample_num, aligned)
    return grad_input
