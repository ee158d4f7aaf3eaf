"""The Python twins of the calls in tests/cpp/adapter/cases.cpp: for each name, a function and its tensors."""

import torch

from jitops import ops


def cases(device):
    def uniform(*shape, scale=1.0, shift=0.0):
        return (torch.rand(shape, dtype=torch.float64) * torch.tensor(scale) + torch.tensor(shift)).to(device)

    def leaf(*shape, **range_):
        return uniform(*shape, **range_).requires_grad_()

    def with_image(boxes):
        return torch.cat([torch.arange(len(boxes), device=device)[:, None] % 2, boxes], 1)

    maps, coarse = leaf(2, 12, 13, 11), leaf(2, 12, 7, 6)
    last = uniform(2, 12, 13, 11).contiguous(memory_format=torch.channels_last).requires_grad_()
    boxes, turned = uniform(40, 4, scale=6, shift=[0, 0, 6, 6]), uniform(40, 5, scale=[6, 6, 6, 6, 3], shift=2)
    rois, turned_rois, large = with_image(boxes), with_image(turned), with_image(boxes * 30)
    scores, labels = uniform(40), torch.randint(3, (40,), dtype=torch.int32).to(device)
    grid = leaf(2, 3, 4, 2, scale=3, shift=-1.5)
    pair = [turned.clone().requires_grad_(), turned.flip(0).requires_grad_()]
    levels = torch.tensor([[3, 4], [2, 2]], device=device), torch.tensor([0, 12], device=device)

    def of_lists(pool, *options, **keywords):
        return lambda input, *own: pool(input, list(own), (2, 3), 0.5, *options, **keywords)

    def two_bins(pool):
        return lambda input, boxes: pool(input, boxes, 2)

    return {
        "roi_align": (two_bins(ops.roi_align), [maps, rois]),
        "roi_align options": (
            of_lists(ops.roi_align, 3, True, pool_mode="max", channels_last=True),
            [last, boxes[:3], boxes[3:]],
        ),
        "roi_align none": (lambda input: ops.roi_align(input, [], 2), [maps]),
        "roi_align negated": (lambda input, boxes: ops.roi_align(-input, boxes, 2), [maps, rois]),
        "roi_align zeros": (lambda input, boxes: ops.roi_align(0 * input, boxes, 2), [maps.detach(), rois]),
        "multiscale_roi_align": (
            lambda *t: ops.multiscale_roi_align(t[:2], t[2], 2, [0.125, 0.0625]),
            [maps, coarse, large],
        ),
        "multiscale_roi_align options": (
            lambda *t: ops.multiscale_roi_align(
                t[:2], t[2:], (2, 3), [1, 0.5], 3, True, canonical_scale=6, canonical_level=1, channels_last=True
            ),
            [maps.detach(), coarse, boxes[:3], boxes[3:]],
        ),
        "roi_align_rotated": (two_bins(ops.roi_align_rotated), [maps, turned_rois]),
        "roi_align_rotated options": (
            of_lists(ops.roi_align_rotated, 3, False, True, channels_last=True),
            [last, turned],
        ),
        "rroi_align": (two_bins(ops.rroi_align), [maps, turned_rois]),
        "rroi_align options": (of_lists(ops.rroi_align, channels_last=True), [last, turned]),
        "roi_pool": (two_bins(ops.roi_pool), [maps, rois]),
        "roi_pool options": (of_lists(ops.roi_pool), [last, boxes]),
        "ps_roi_align": (two_bins(ops.ps_roi_align), [maps, rois]),
        "ps_roi_align options": (of_lists(ops.ps_roi_align, 3), [last, boxes]),
        "ps_roi_pool": (two_bins(ops.ps_roi_pool), [maps, rois]),
        "ps_roi_pool options": (of_lists(ops.ps_roi_pool), [last, boxes]),
        "grid_sample": (ops.grid_sample, [maps, grid]),
        "grid_sample options": (
            lambda *t: ops.grid_sample(*t, "bicubic", "border", True, channels_last=True),
            [last, grid],
        ),
        "grid_sample nearest": (lambda *t: ops.grid_sample(*t, "nearest", "reflection"), [maps, grid]),
        "deform_conv2d": (ops.deform_conv2d, [maps, leaf(2, 12, 11, 10), leaf(4, 12, 3, 2)]),
        "deform_conv2d options": (
            lambda *t: ops.deform_conv2d(*t[:4], (2, 1), (1, 0), (1, 2), t[4]),
            [last, leaf(2, 12, 7, 9), leaf(4, 6, 3, 2), leaf(4), leaf(2, 6, 7, 9)],
        ),
        "ms_deform_attn": (
            ops.ms_deform_attn,
            [leaf(2, 16, 2, 4), *levels, leaf(2, 5, 2, 2, 3, 2), leaf(2, 5, 2, 2, 3)],
        ),
        "box_iou_rotated": (ops.box_iou_rotated, pair),
        "box_iou_rotated options": (lambda *t: ops.box_iou_rotated(*t, "iof", True, False), pair),
        "lane_interp": (lambda *t: ops.lane_interp(*t, 1), [leaf(2, 3, 5, 2), uniform(7)]),
        "nms": (lambda *t: ops.nms(*t, 0.3), [boxes, scores]),
        "nms options": (lambda *t: ops.nms(*t, 0.3, offset=1), [boxes / 2, scores]),
        "batched_nms": (lambda *t: ops.batched_nms(*t, 0.3), [boxes, scores, labels]),
        "nms_padded": (lambda *t: ops.nms_padded(*t, 0.3, 50), [boxes, scores]),
        "nms_padded options": (lambda *t: ops.nms_padded(*t[:2], 0.3, 50, idxs=t[2]), [boxes, scores, labels]),
        "nms_rotated": (lambda *t: ops.nms_rotated(*t, 0.3), [turned, scores]),
        "nms_rotated options": (
            lambda *t: ops.nms_rotated(*t[:2], 0.3, labels=t[2], clockwise=False),
            [turned, scores, labels],
        ),
    }
