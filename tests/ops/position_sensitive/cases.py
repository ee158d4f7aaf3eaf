import torch

from jitops import ops
from support.cases import Case, awkward_rois, preferring


def cases(given):
    return {
        "ps_roi_align": Case(ops.ps_roi_align, given.maps, given.rois(given.boxes), 2),
        "ps_roi_align options": Case(ops.ps_roi_align, given.packed_maps, [given.boxes], (2, 3), 0.5, 3),
        "ps_roi_pool": Case(ops.ps_roi_pool, given.maps, given.rois(given.boxes), 2),
        "ps_roi_pool options": Case(ops.ps_roi_pool, given.packed_maps, [given.boxes], (2, 3), 0.5),
    }


def exercise(device):
    for pool in (ops.ps_roi_align, ops.ps_roi_pool):
        input = torch.randn(2, 45, 11, 20, device=device, requires_grad=True)
        for candidate in ("position_sensitive: planes", "position_sensitive backward: planes"):
            with preferring(candidate):
                pool(input, awkward_rois(device), (3, 5)).sum().backward()
