"""mmdetection 1.x's `nms_cuda`."""

import torch
from torch import Tensor

from jitops.compat._errors import StandInValueError
from jitops.compat._modules._shared import Launcher

__all__ = ["nms"]

_SUPPRESS = Launcher("nms_legacy")


def nms(dets: Tensor, threshold: float) -> Tensor:
    return suppress(dets, threshold, inclusive=False)


def suppress(dets: Tensor, threshold: float, *, inclusive: bool) -> Tensor:
    """The indices kept, ascending. With `inclusive`, an overlap equal to the threshold suppresses too."""
    if dets.numel() == 0:
        return torch.empty(0, dtype=torch.int64, device="cpu")
    if dets.shape[1:] != (5,):
        raise StandInValueError(f"nms: dets must have shape [N, 5], got {list(dets.shape)}")
    keep: Tensor = _SUPPRESS(dets[:, :4], dets[:, 4], threshold, inclusive)
    return keep
