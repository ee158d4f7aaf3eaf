"""Runs every kernel on awkward inputs, for a memory checker to watch: `exercise.py emulator` or `exercise.py cuda`."""

import sys

import torch

from jitops import _native, ops
from jitops._frameworks import Operator
from jitops.compat._modules import mmcv_ext, mmdet_roi_align, rotated_roi

NAN = float("nan")
NMS_LEGACY, SOFT_NMS, SORT_VERTICES = Operator("nms_legacy"), Operator("soft_nms"), Operator("sort_vertices")
FOCAL_LOSS = Operator("sigmoid_focal_loss")


def awkward_rois(device):
    inside = [[0, 0, 0, 20, 11], [1, 15.2, 7.3, 30, 30], [1, -9, -9, 2, 2], [0, 18, 9, 3, 2]]
    hostile = [[2, 0, 0, 5, 5], [-1, 0, 0, 5, 5], [0, NAN, 0, 5, 5], [1, -1e30, -1e9, 1e30, 1e9]]
    return torch.tensor(inside + hostile, device=device)


def roi_align(device):
    rois = awkward_rois(device)
    for dtype, layout, ratio, options in [
        (torch.float32, torch.contiguous_format, 2, {}),
        (torch.float16, torch.channels_last, 0, {}),
        (torch.float16, torch.channels_last, 0, {"channels_last": True}),
        (torch.float32, torch.contiguous_format, 0, {"pool_mode": "max"}),
    ]:
        input = torch.randn(2, 40, 11, 20, device=device).to(dtype, memory_format=layout).requires_grad_()
        output = ops.roi_align(input, rois, (3, 5), 1.0, ratio, True, **options)
        output.backward(torch.ones_like(output))
    for channels in (3, 9):  # Teams take every roi of the first, and the large ones of the second.
        input = torch.randn(2, channels, 11, 20, device=device, requires_grad=True)
        ops.roi_align(input, rois, (3, 1), 1.0, 0, True).sum().backward()
    levels = [torch.randn(2, 40, 11 // step, 20 // step, device=device, requires_grad=True) for step in (1, 2)]
    ops.multiscale_roi_align(levels, rois, (3, 5), [1, 0.5], 2, canonical_scale=8, canonical_level=1).sum().backward()


def other_poolers(device):
    rois = awkward_rois(device)
    rotated = torch.nn.functional.pad(rois, (0, 1), value=25)
    for pool in (ops.rroi_align, ops.roi_pool, ops.ps_roi_align, ops.ps_roi_pool):
        input = torch.randn(2, 45, 11, 20, device=device, requires_grad=True)
        pool(input, rotated if pool is ops.rroi_align else rois, (3, 5)).sum().backward()


def stand_in_poolers(device):
    rois, input = awkward_rois(device), torch.randn(2, 40, 11, 20, device=device)
    rotated, grad = torch.nn.functional.pad(rois, (0, 1), value=25), torch.zeros_like(input)
    pooled, y, x = torch.empty(3, len(rois), 40, 3, 5, device=device)
    argmax = torch.empty_like(pooled, dtype=torch.int32)
    mmdet_roi_align.forward(input, rois, 3, 5, 1.0, 2, pooled)
    mmdet_roi_align.backward(pooled, rois, 3, 5, 1.0, 2, grad)
    mmcv_ext.roi_align_forward(input, rois, pooled, y, x, 3, 5, 1.0, 0, 0, True)
    mmcv_ext.roi_pool_forward(input, rois, pooled, argmax, 3, 5, 1.0)
    rotated_roi.roi_align_rotated_forward(3, 5, 1.0, input, rotated, pooled, x, y)
    # The caller keeps positions between the passes, and may hand back anything.
    y, x = torch.randn_like(y) ** 9, torch.randn_like(x).log() * -30
    mmcv_ext.roi_align_backward(pooled, rois, y, x, grad, 3, 5, 1.0, 0, 0, True)
    mmcv_ext.roi_pool_backward(pooled, rois, argmax.random_(-300, 600), grad, 3, 5, 1.0)
    rotated_roi.roi_align_rotated_backward(3, 5, 1.0, pooled, rotated, grad, x, y)


def rotated(device):
    rois = torch.nn.functional.pad(awkward_rois(device), (0, 1), value=0.7)
    pile = rois.new_tensor([1, 9, 5, 1, 1, 0]).repeat(200 if rois.is_cuda else 4, 1)  # it also fills every processor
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
    boxes = torch.cat([rois[:, 1:], torch.rand(130, 5, device=device) ** 3 * 20])
    ops.box_iou_rotated(boxes[:35], boxes)
    ops.box_iou_rotated(boxes.requires_grad_(), boxes.flip(0), aligned=True).sum().backward()


def sort_vertices(device):
    mask = torch.rand(2, 9, 24, device=device) < torch.linspace(0, 1, 9, device=device)[:, None]
    SORT_VERTICES(torch.randn(2, 9, 24, 2, device=device).log(), mask)


def lane_interp(device):
    for count in (0, 1, 7):
        ops.lane_interp(torch.randn(2, 3, count, 2, device=device), torch.rand(50, device=device), 0)


def grid_sample(device):
    grid = torch.rand(2, 9, 13, 2, device=device) * 3 - 1.5
    grid[0, 0, :3] = torch.tensor([[NAN, 1], [1e30, -1], [-1, float("-inf")]])
    for dtype, channels, layout, mode, padding in [
        (torch.float32, 3, torch.contiguous_format, "bilinear", "zeros"),
        (torch.float16, 24, torch.contiguous_format, "bicubic", "reflection"),
        (torch.float16, 24, torch.channels_last, "nearest", "border"),
    ]:
        input = torch.randn(2, channels, 5, 8, device=device).to(dtype, memory_format=layout)
        input.requires_grad_(device == "cpu" or not torch.are_deterministic_algorithms_enabled())
        output = ops.grid_sample(input, grid.requires_grad_(), mode, padding)
        output.backward(torch.ones_like(output))
    points = grid[0].detach().reshape(1, -1, 1, 2).repeat(4 if device == "cpu" else 200, 36, 1, 1)
    ops.grid_sample(torch.randn(len(points), 1, 5, 8, device=device), points)
    if torch.are_deterministic_algorithms_enabled():
        return
    # A gradient larger than the cache is gathered.
    images = 20 if device == "cpu" else torch.cuda.get_device_properties(0).L2_cache_size // 8000
    for layout in (torch.contiguous_format, torch.channels_last):
        input = torch.randn(images, 32, 7, 9, device=device).to(memory_format=layout).requires_grad_()
        ops.grid_sample(input, (grid[:1] ** 3).expand(images, -1, -1, -1)).sum().backward()


def deformable(device):
    def spread(output, *leaves):
        torch.autograd.grad(output, [each for each in leaves if each.requires_grad], torch.ones_like(output))

    def leaf(*shape, dtype=torch.float32, wild=False):
        tensor = torch.randn(shape, device=device, dtype=dtype)
        if wild:
            tensor.view(-1)[:12:3] = torch.tensor([NAN, 1e30, -1e10, float("inf")])
        return tensor.requires_grad_()

    value, locations, weights = (
        leaf(2, 50, 3, 24, dtype=torch.float16),
        leaf(2, 50, 3, 3, 3, 2, wild=True),
        leaf(2, 50, 3, 3, 3),
    )
    value.requires_grad_(device == "cpu" or not torch.are_deterministic_algorithms_enabled())
    for last in ([2, 3, 44], [2, 3, 45], [-2, -3, 44], [2**40, 2**40, -1]):
        levels = torch.tensor([[9, 4, 0], [2, 4, 36], last], device=device)
        spread(ops.ms_deform_attn(value, levels[:, :2], levels[:, 2], locations, weights), value, locations, weights)
    *tensors, mask = leaf(1, 24, 23, 23), leaf(1, 24, 23, 22, wild=True), leaf(6, 8, 3, 2), leaf(6), leaf(1, 12, 23, 22)
    if not torch.are_deterministic_algorithms_enabled():  # in which cuBLAS may refuse to run
        spread(ops.deform_conv2d(*tensors, padding=(1, 0), mask=mask), *tensors, mask)
        for channels, side, filters in [(3, 65, 5), (300, 2, 7)]:  # odd and large; wide, with fewer rows than filters
            tensors = (
                leaf(1, channels, side, side),
                leaf(1, 2, side, side, wild=side > 2),
                leaf(filters, channels, 1, 1),
            )
            spread(ops.deform_conv2d(*tensors), *tensors)
    levels = torch.tensor([[5, 10, 0]], device=device)
    ops.ms_deform_attn(
        leaf(1, 50, 1, 4), levels[:, :2], levels[:, 2], leaf(1, 4099, 1, 1, 1, 2), leaf(1, 4099, 1, 1, 1)
    )


def focal_loss(device):
    targets = torch.tensor([0, 2, 3, -1, 2**40], device=device)
    FOCAL_LOSS(torch.randn(5, 3, device=device), targets, torch.rand(3, device=device))


def nms(device):
    for count in (1, 1060) if device == "cpu" else (1, 1060, 9000):
        corner = torch.rand(count, 2, device=device) * 50
        boxes, scores = torch.cat([corner, corner + 20], 1), torch.rand(count, device=device)
        ops.nms(boxes, scores, 0.5)
        ops.nms_padded(boxes, scores, 0.5, 70, idxs=torch.arange(count, device=device) % 3)
        ops.nms_rotated(torch.cat([boxes, scores[:, None]], 1), scores, 0.5)
        NMS_LEGACY(boxes, scores, 0.5)
        SOFT_NMS(boxes[:50], scores[:50])


def main(where):
    device = "cpu" if where == "emulator" else where
    for flags, deterministic in ((0, False), (_native.GENERIC_ONLY, False), (_native.GENERIC_ONLY, True)):
        _native.set_extra_flags(flags | (_native.EMULATE if where == "emulator" else 0))
        torch.use_deterministic_algorithms(deterministic)
        for exercise in EXERCISES if flags == 0 else WITH_GENERIC_KERNELS:
            exercise(device)
    if device == "cuda":
        torch.cuda.synchronize()


WITH_GENERIC_KERNELS = [roi_align, other_poolers, stand_in_poolers, rotated, grid_sample, deformable]
EXERCISES = [*WITH_GENERIC_KERNELS, lane_interp, focal_loss, nms, sort_vertices]

if __name__ == "__main__":
    main(sys.argv[1])
