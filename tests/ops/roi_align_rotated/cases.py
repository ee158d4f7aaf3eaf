import torch

from jitops import ops
from support.cases import Case, awkward_rois


def cases(given):
    return {
        "roi_align_rotated": Case(ops.roi_align_rotated, given.maps, given.rois(given.rotated_boxes), 2),
        "roi_align_rotated options": Case(
            ops.roi_align_rotated,
            given.packed_maps,
            [given.rotated_boxes],
            (2, 3),
            0.5,
            3,
            False,
            True,
            channels_last=True,
        ),
    }


def exercise(device):
    rois = awkward_rois(device, angle=0.7)
    pile = rois.new_tensor([1, 9, 5, 1, 1, 0]).repeat(200 if rois.is_cuda else 4, 1)  # it also fills every SM
    rois = torch.cat([rois, rois.new_tensor([[0, 90, 5, 170, 9, 0]]), pile])
    planar, packed = torch.contiguous_format, torch.channels_last
    for channels, dtype, layout, ratio in [
        (3, torch.float32, planar, 0),
        (12, torch.float32, planar, 0),
        (12, torch.float16, packed, 2),
        (68, torch.float32, planar, 2),
    ]:
        input = torch.randn(2, channels, 11, 150, device=device).to(dtype, memory_format=layout).requires_grad_()
        output = ops.roi_align_rotated(input, rois, (5, 14), 1.0, ratio, channels_last=dtype == torch.float16)
        output.backward(torch.ones_like(output))
