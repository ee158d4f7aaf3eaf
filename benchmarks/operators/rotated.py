from typing import Any

import torch

from benchmarks.contest import Contest
from jitops import ops


def _roi_align(input: torch.Tensor, rois: torch.Tensor, **arguments: Any) -> torch.Tensor:
    return ops.roi_align_rotated(input, rois, **arguments)


def _nms_on_cpu(boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float) -> torch.Tensor:
    return ops.nms_rotated(boxes.cpu(), scores.cpu(), iou_threshold).to(boxes.device)


CONTESTS = {
    "box_iou_rotated": Contest(ours=ops.box_iou_rotated),
    "nms_rotated": Contest(ours=ops.nms_rotated, reference=_nms_on_cpu),
    "roi_align_rotated": Contest(ours=_roi_align, features=("input",), differentiable=("input",)),
}
