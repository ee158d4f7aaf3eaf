import torch

from benchmarks import mmcv_peers
from benchmarks.contest import Contest, taking_rois
from jitops import ops


def _nms_on_cpu(boxes: torch.Tensor, scores: torch.Tensor, iou_threshold: float) -> torch.Tensor:
    return ops.nms_rotated(boxes.cpu(), scores.cpu(), iou_threshold).to(boxes.device)


CONTESTS = {
    "box_iou_rotated": Contest(ours=ops.box_iou_rotated, peers={mmcv_peers.NAME: mmcv_peers.box_iou_rotated}),
    "nms_rotated": Contest(
        ours=ops.nms_rotated, peers={mmcv_peers.NAME: mmcv_peers.nms_rotated}, reference=_nms_on_cpu
    ),
    "roi_align_rotated": Contest(
        ours=taking_rois(ops.roi_align_rotated),
        peers={mmcv_peers.NAME: mmcv_peers.roi_align_rotated},
        features=("input",),
        differentiable=("input",),
    ),
    "rroi_align": Contest(ours=taking_rois(ops.rroi_align), features=("input",), differentiable=("input",)),
}
