from jitops._frameworks import builtin_function, library_of
from jitops.ops._arguments import Array, box_rows

__all__ = ["batched_nms", "nms", "nms_padded", "nms_rotated"]

_NMS = builtin_function("nms")
_BATCHED_NMS = builtin_function("batched_nms")
_NMS_PADDED = builtin_function("nms_padded")
_NMS_ROTATED = builtin_function("nms_rotated")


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


def batched_nms(boxes: Array, scores: Array, idxs: Array, iou_threshold: float) -> Array:
    """`nms` in which only boxes with equal `idxs`, `[N]` integers or floats, suppress each other.

    Returns:
        The int64 indices of the boxes kept, best first across all labels.
    """
    keep: Array = _BATCHED_NMS(box_rows(boxes), scores, library_of("batched_nms", idxs).as_int64(idxs), iou_threshold)
    return keep


def nms_padded(
    boxes: Array, scores: Array, iou_threshold: float, max_output: int, *, idxs: Array | None = None
) -> tuple[Array, Array]:
    """`nms`, or with `idxs` `batched_nms`, with results of a fixed size.

    It never waits for the GPU, so a CUDA graph can capture it.

    Returns:
        The first `max_output` indices kept, padded with -1; and how many are real, as a 0-dimensional array.
    """
    labels = None if idxs is None else library_of("nms_padded", idxs).as_int64(idxs)
    keep, count = _NMS_PADDED(boxes, scores, iou_threshold, max_output, labels)
    return keep, count


def nms_rotated(
    boxes: Array, scores: Array, iou_threshold: float, *, labels: Array | None = None, clockwise: bool = True
) -> Array:
    """`nms` for rotated boxes, with the overlap that `box_iou_rotated` gives.

    Args:
        boxes: `[N, 5]`, as (cx, cy, width, height, radians).
        scores: `[N]`.
        iou_threshold: A box is dropped if its intersection over union with a kept box is greater than this.
        labels: `[N]` integers or floats. Only boxes with equal labels suppress each other.
        clockwise: Whether a positive angle turns clockwise on screen, where y points down.

    Returns:
        The int64 indices of the boxes kept, best first.
    """
    classes = None if labels is None else library_of("nms_rotated", labels).as_int64(labels)
    keep: Array = _NMS_ROTATED(boxes, scores, iou_threshold, classes, clockwise)
    return keep
