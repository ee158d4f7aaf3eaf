"""mmdetection 1.x's `nms_cpu`, which unlike `nms_cuda` also suppresses at the threshold."""

from torch import Tensor

from jitops.compat._modules._shared import placeholders
from jitops.compat._modules.mmdet_nms_cuda import suppress

__all__ = ["nms"]
__getattr__ = placeholders("mmdetection's nms_cpu")


def nms(dets: Tensor, threshold: float) -> Tensor:
    return suppress(dets, threshold, inclusive=True)
