from jitops._frameworks import Operator
from jitops.ops._arguments import Array

_NMS = Operator("nms")


def nms(boxes: Array, scores: Array, iou_threshold: float, *, offset: int = 0) -> Array:
    """Non-maximum suppression: keeps each box unless a better box that was kept overlaps it too much.

    Boxes are visited by descending score, with ties in index order and NaN first. On a GPU the call waits
    for its result, whose length depends on the data.

    Args:
        boxes: `[N, 4]`, as (x1, y1, x2, y2).
        scores: `[N]`.
        iou_threshold: A box is dropped if its intersection over union with a kept box is greater than this.
        offset: 0, or 1 to add a pixel to widths and heights, as older detectors do.

    Returns:
        The int64 indices of the boxes kept, best first.
    """
    keep: Array = _NMS(boxes, scores, iou_threshold, offset)
    return keep
