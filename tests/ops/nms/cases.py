import torch

from jitops import ops
from jitops._frameworks import Operator
from support.cases import Case, preferring

NMS_LEGACY, SOFT_NMS = Operator("nms_legacy"), Operator("soft_nms")
ONE_SET_OF_KERNELS = True


def cases(given):
    boxes, scores, labels = given.boxes, given.uniform(40), given.uniform(40, scale=3).int()
    return {
        "nms": Case(ops.nms, boxes, scores, 0.3),
        "nms options": Case(ops.nms, boxes / 2, scores, 0.3, offset=1),
        "batched_nms": Case(ops.batched_nms, boxes, scores, labels, 0.3),
        "batched_nms floats": Case(ops.batched_nms, boxes, scores, labels.double() / 4, 0.3),
        "nms_padded": Case(ops.nms_padded, boxes, scores, 0.3, 50),
        "nms_padded options": Case(ops.nms_padded, boxes, scores, 0.3, 50, idxs=labels),
        "nms_rotated": Case(ops.nms_rotated, given.rotated_boxes, scores, 0.3),
        "nms_rotated options": Case(ops.nms_rotated, given.rotated_boxes, scores, 0.3, labels=labels, clockwise=False),
    }


def exercise(device):
    for count in (1, 1060) if device == "cpu" else (1, 1060, 9000):
        corner = torch.rand(count, 2, device=device) * 50
        boxes, scores = torch.cat([corner, corner + 20], 1), torch.rand(count, device=device)
        ops.nms(boxes, scores, 0.5)
        ops.nms_padded(boxes, scores, 0.5, 70, idxs=torch.arange(count, device=device) % 3)
        with preferring("nms with labels: buckets"):
            ops.batched_nms(boxes, scores, torch.arange(count, device=device) % 19, 0.5)
        ops.nms_rotated(torch.cat([boxes, scores[:, None]], 1), scores, 0.5)
        NMS_LEGACY(boxes, scores, 0.5)
        SOFT_NMS(boxes[:50], scores[:50])
