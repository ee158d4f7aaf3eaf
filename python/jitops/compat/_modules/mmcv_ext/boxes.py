"""Suppression and overlap."""

from typing import Any

from torch import Tensor

from jitops.compat._errors import StandInValueError
from jitops.compat._modules._shared import Launcher

_NMS = Launcher("nms")
_SOFT_NMS = Launcher("soft_nms")
_NMS_ROTATED = Launcher("nms_rotated")
_ALL_OVERLAPS = Launcher("box_iou_rotated")
_ALIGNED_OVERLAPS = Launcher("box_iou_rotated_aligned")
_SORT_VERTICES = Launcher("sort_vertices")


def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
    keep: Tensor = _NMS(boxes, scores, iou_threshold, offset)
    return keep


def softnms(
    boxes: Tensor,
    scores: Tensor,
    dets: Tensor,
    iou_threshold: float,
    sigma: float,
    min_score: float,
    method: int,
    offset: int,
) -> Tensor:
    keep: Tensor = _SOFT_NMS(boxes, scores, iou_threshold, sigma, min_score, method, offset, out=(None, dets))[0]
    return keep


def nms_rotated(dets: Tensor, scores: Tensor, order: Tensor, dets_sorted: Tensor, *rest: Any) -> Tensor:
    """`rest` is labels (since mmcv 1.7.2), iou_threshold and multi_label. `order` is unused: its ties are arbitrary."""
    *given, iou_threshold, multi_label = rest
    labels = None
    if multi_label:
        # The sixth column holds them too, but half precision cannot count past 2048.
        labels = (given[0] if given and given[0].numel() else dets[:, 5]).long()
    keep: Tensor = _NMS_ROTATED(dets[:, :5], scores, iou_threshold, labels)
    return keep


def box_iou_rotated(boxes1: Tensor, boxes2: Tensor, ious: Tensor, mode_flag: int, aligned: bool) -> None:
    if mode_flag not in (0, 1):
        raise StandInValueError(f"box_iou_rotated: mode_flag must be 0 (iou) or 1 (iof), got {mode_flag}")
    if aligned:
        _ALIGNED_OVERLAPS(boxes1, boxes2, mode_flag, out=(ious,))
    else:
        _ALL_OVERLAPS(boxes1, boxes2, mode_flag, out=(ious.view(len(boxes1), len(boxes2)),))


def diff_iou_rotated_sort_vertices_forward(vertices: Tensor, mask: Tensor, num_valid: Tensor) -> Tensor:
    order: Tensor = _SORT_VERTICES(vertices, mask)
    return order
