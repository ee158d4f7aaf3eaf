import torch

from jitops import ops
from jitops.compat._modules import rotated_roi
from support.cases import Case, awkward_rois


def cases(given):
    return {
        "rroi_align": Case(ops.rroi_align, given.maps, given.rois(given.rotated_boxes), 2),
        "rroi_align options": Case(
            ops.rroi_align, given.packed_maps, [given.rotated_boxes], (2, 3), 0.5, channels_last=True
        ),
    }


def exercise(device):
    rois = awkward_rois(device, angle=25)
    input = torch.randn(2, 45, 11, 20, device=device, requires_grad=True)
    ops.rroi_align(input, rois, (3, 5)).sum().backward()

    # A stand-in's caller keeps positions between the passes, and may hand back anything.
    input, grad = torch.randn(2, 2, 40, 11, 20, device=device)
    pooled, y, x = torch.empty(3, len(rois), 40, 3, 5, device=device)
    rotated_roi.roi_align_rotated_forward(3, 5, 1.0, input, rois, pooled, x, y)
    y, x = torch.randn_like(y) ** 9, torch.randn_like(x).log() * -30
    rotated_roi.roi_align_rotated_backward(3, 5, 1.0, pooled, rois, grad, x, y)
