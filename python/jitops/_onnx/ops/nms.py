"""NMS of upright boxes, as NonMaxSuppression.

That operator leaves ties and NaN to the runtime, and has only float32 scores. So the boxes are sorted first, and it
gets their ranks.
"""

import math

import torch

from jitops._onnx.graph import FLOAT32, FLOAT64, ExportError, Graph, Value, working_dtype

__all__ = ["batched_nms", "nms", "nms_padded"]


def nms(g: Graph, boxes: Value, scores: Value, iou_threshold: float, offset: int) -> Value:
    return _suppress(g, _corners(g, boxes, offset), scores, None, iou_threshold)


def batched_nms(g: Graph, boxes: Value, scores: Value, idxs: Value, iou_threshold: float) -> Value:
    return _suppress(g, _corners(g, boxes, 0), scores, idxs, iou_threshold)


def nms_padded(
    g: Graph, boxes: Value, scores: Value, iou_threshold: float, max_output: int | Value, idxs: Value | None
) -> tuple[Value, Value]:
    length = max_output.reshape(1) if isinstance(max_output, Value) else g.constant([max_output])
    keep = _suppress(g, _corners(g, boxes, 0), scores, idxs, iou_threshold)[:length]
    count = keep.size(0)
    return g.Concat(keep, g.Expand(-1, length - count), axis=0), count[0]


def _corners(g: Graph, boxes: Value, offset: int) -> Value:
    """NonMaxSuppression would flip a box with a negative side. Here it overlaps nothing, as does one with a NaN."""
    corners = boxes.to(FLOAT32)
    if offset:
        corners += [0.0, 0.0, float(offset), float(offset)]
    is_positive = corners[:, 2:] > corners[:, :2]
    proper: Value = g.Where(is_positive[:, :1] & is_positive[:, 1:], corners, 0.0)
    return proper


def _best_first(g: Graph, scores: Value) -> Value:
    """TopK promises ties in index order. NaN must come before infinity."""
    wide = scores.to(working_dtype(scores))
    largest = torch.finfo(torch.float64 if wide.dtype == FLOAT64 else torch.float32).max
    order: Value = g.TopK(g.Where(g.IsNaN(wide), math.inf, g.Min(wide, largest)), scores.size(0))[1]
    return order


def _suppress(g: Graph, corners: Value, scores: Value, labels: Value | None, threshold: float) -> Value:
    if not threshold >= 0:
        raise ExportError(f"iou_threshold must be at least 0 for ONNX export, got {threshold}")
    order, count = _best_first(g, scores), scores.size(0)
    ranks = (count - g.arange(count)).to(FLOAT32)[None]
    if labels:
        # A row of scores for each label, in which other labels' boxes are too weak to take part.
        ranks = g.Where(g.Equal(g.Unique(labels)[0][:, None], labels[order][None]), ranks, 0.0)
    selected = g.NonMaxSuppression(corners[order][None], ranks[None], count, [min(float(threshold), 1.0)], [0.5])
    places = selected[:, 2]
    return order[g.TopK(places, places.size(0), largest=0)[0] if labels else places]
