import torch

from jitops import ops
from jitops.compat._modules import mmcv_ext
from support.cases import Case, awkward_rois, preferring


def cases(given):
    return {
        "roi_pool": Case(ops.roi_pool, given.maps, given.rois(given.boxes), 2),
        "roi_pool options": Case(ops.roi_pool, given.packed_maps, [given.boxes], (2, 3), 0.5),
    }


def exercise(device):
    rois = awkward_rois(device)
    input = torch.randn(2, 45, 11, 20, device=device, requires_grad=True)
    for candidate in ("roi_pool: planes", "roi_pool backward: planes"):
        with preferring(candidate):
            ops.roi_pool(input, rois, (3, 5)).sum().backward()

    # A stand-in's caller keeps positions between the passes, and may hand back anything.
    input, grad = torch.randn(2, 2, 40, 11, 20, device=device)
    pooled = torch.empty(len(rois), 40, 3, 5, device=device)
    argmax = torch.empty_like(pooled, dtype=torch.int32)
    mmcv_ext.roi_pool_forward(input, rois, pooled, argmax, 3, 5, 1.0)
    mmcv_ext.roi_pool_backward(pooled, rois, argmax.random_(-300, 600), grad, 3, 5, 1.0)
