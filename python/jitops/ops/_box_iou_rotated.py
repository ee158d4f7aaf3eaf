from typing import Literal

from jitops._frameworks import builtin_function
from jitops.ops._arguments import Array

__all__ = ["box_iou_rotated"]


def box_iou_rotated(
    boxes1: Array, boxes2: Array, mode: Literal["iou", "iof"] = "iou", aligned: bool = False, clockwise: bool = True
) -> Array:
    """How much rotated boxes overlap, within 1e-4 of exact geometry. The arguments are mmcv's.

    Args:
        boxes1: `[M, 5]`, as (cx, cy, width, height, radians).
        boxes2: `[K, 5]`, of any float dtype.
        mode: The shared area is divided by the union, or with "iof" by the area of the box from `boxes1`.
        aligned: Compares each box only with the one in the same row. This form is differentiable.
        clockwise: Whether a positive angle turns clockwise on screen, where y points down.

    Returns:
        `[M, K]`, or `[M]` if aligned, in the dtype of `boxes1`. Every value is in [0, 1].
    """
    if mode not in ("iou", "iof"):
        raise ValueError(f"box_iou_rotated: mode must be 'iou' or 'iof', got {mode!r}")
    arguments = (boxes1, boxes2, mode == "iof", clockwise)
    output: Array = _ALIGNED(*arguments) if aligned else _ALL_PAIRS(*arguments)
    return output


_ALL_PAIRS = builtin_function("box_iou_rotated")
_ALIGNED = builtin_function("box_iou_rotated_aligned")
