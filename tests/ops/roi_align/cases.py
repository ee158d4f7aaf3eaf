import torch

from jitops import ops
from jitops.compat._modules import mmcv_ext, mmdet_roi_align
from support.cases import Case, awkward_rois, preferring


def cases(given):
    coarse, listed = given.leaf(2, 12, 7, 6), [given.boxes[:3], given.boxes[3:]]
    levels = {"canonical_scale": 6.0, "canonical_level": 1}
    return {
        "roi_align": Case(ops.roi_align, given.maps, given.rois(given.boxes), 2),
        "roi_align options": Case(
            ops.roi_align, given.packed_maps, listed, (2, 3), 0.5, 3, True, pool_mode="max", channels_last=True
        ),
        "roi_align none": Case(ops.roi_align, given.maps, [], 2),
        "multiscale_roi_align": Case(
            ops.multiscale_roi_align, [given.maps, coarse], given.rois(given.boxes * 30), 2, [0.125, 0.0625]
        ),
        "multiscale_roi_align options": Case(
            ops.multiscale_roi_align,
            [given.maps.detach(), coarse],
            listed,
            (2, 3),
            [1.0, 0.5],
            3,
            True,
            **levels,
            channels_last=True,
        ),
    }


def exercise(device):
    rois = awkward_rois(device)
    for dtype, layout, ratio, options in [
        (torch.float32, torch.contiguous_format, 2, {}),
        (torch.float16, torch.channels_last, 0, {}),
        (torch.float16, torch.channels_last, 0, {"channels_last": True}),
        (torch.float32, torch.contiguous_format, 0, {"pool_mode": "max"}),
    ]:
        input = torch.randn(2, 40, 11, 20, device=device).to(dtype, memory_format=layout).requires_grad_()
        output = ops.roi_align(input, rois, (3, 5), 1.0, ratio, True, **options)
        with preferring("roi_align backward: gather"):
            output.backward(torch.ones_like(output))
    for channels in (1, 3, 9):  # Teams take every roi of the first two, and the large ones of the last.
        input = torch.randn(2, channels, 11, 20, device=device, requires_grad=True)
        ops.roi_align(input, rois, (3, 1), 1.0, 0, True).sum().backward()
    levels = [torch.randn(2, 40, 11 // step, 20 // step, device=device, requires_grad=True) for step in (1, 2)]
    for candidate in ("gather", "teams"):
        output = ops.multiscale_roi_align(levels, rois, (3, 5), [1, 0.5], 2, canonical_scale=8, canonical_level=1)
        with preferring(f"roi_align backward: {candidate}"):
            output.sum().backward()

    # A stand-in's caller keeps positions between the passes, and may hand back anything.
    input, grad = torch.randn(2, 2, 40, 11, 20, device=device)
    pooled, y, x = torch.empty(3, len(rois), 40, 3, 5, device=device)
    mmdet_roi_align.forward(input, rois, 3, 5, 1.0, 2, pooled)
    mmdet_roi_align.backward(pooled, rois, 3, 5, 1.0, 2, grad)
    mmcv_ext.roi_align_forward(input, rois, pooled, y, x, 3, 5, 1.0, 0, 0, True)
    y, x = torch.randn_like(y) ** 9, torch.randn_like(x).log() * -30
    mmcv_ext.roi_align_backward(pooled, rois, y, x, grad, 3, 5, 1.0, 0, 0, True)
