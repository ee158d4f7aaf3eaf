"""The built-in operators. They take torch tensors, NumPy arrays or CuPy arrays, and return the same kind."""

from jitops.ops._multiscale_roi_align import multiscale_roi_align
from jitops.ops._nms import batched_nms, nms, nms_padded
from jitops.ops._roi_align import roi_align

__all__ = ["batched_nms", "multiscale_roi_align", "nms", "nms_padded", "roi_align"]
