import torch

from jitops import ops
from jitops._frameworks import Operator
from support.cases import Case, awkward_rois

SORT_VERTICES = Operator("sort_vertices")


def cases(given):
    pair = given.rotated_boxes.clone().requires_grad_(), given.rotated_boxes.flip(0).requires_grad_()
    return {
        "box_iou_rotated": Case(ops.box_iou_rotated, *pair),
        "box_iou_rotated options": Case(ops.box_iou_rotated, *pair, "iof", True, False),
    }


def exercise(device):
    identical = torch.tensor([9, 5, 1, 1, 0.0], device=device).repeat(4, 1)
    boxes = torch.cat([awkward_rois(device, angle=0.7)[:, 1:], identical, torch.rand(130, 5, device=device) ** 3 * 20])
    ops.box_iou_rotated(boxes[:35], boxes)
    ops.box_iou_rotated(boxes.requires_grad_(), boxes.flip(0), aligned=True).sum().backward()
    mask = torch.rand(2, 9, 24, device=device) < torch.linspace(0, 1, 9, device=device)[:, None]
    SORT_VERTICES(torch.randn(2, 9, 24, 2, device=device).log(), mask)
