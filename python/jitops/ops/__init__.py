"""The built-in operators. They take torch tensors or NumPy arrays, and return the same kind."""

from jitops.ops._nms import nms
from jitops.ops._roi_align import roi_align

__all__ = ["nms", "roi_align"]
