"""Runs every kernel on awkward inputs, for a memory checker to watch: `exercise.py emulator` or `exercise.py cuda`."""

import sys

import torch

from jitops import _native, ops

NAN = float("nan")


def roi_align(device):
    inside = [[0, 0, 0, 20, 11], [1, 15.2, 7.3, 30, 30], [1, -9, -9, 2, 2], [0, 18, 9, 3, 2]]
    hostile = [[2, 0, 0, 5, 5], [-1, 0, 0, 5, 5], [0, NAN, 0, 5, 5], [1, -1e30, -1e9, 1e30, 1e9]]
    rois = torch.tensor(inside + hostile, device=device)
    for dtype, layout, ratio, options in [
        (torch.float32, torch.contiguous_format, 2, {}),
        (torch.float16, torch.channels_last, 0, {}),
        (torch.float16, torch.channels_last, 0, {"channels_last": True}),
        (torch.float32, torch.contiguous_format, 0, {"pool_mode": "max"}),
    ]:
        input = torch.randn(2, 40, 11, 20, device=device).to(dtype, memory_format=layout).requires_grad_()
        output = ops.roi_align(input, rois, (3, 5), 1.0, ratio, True, **options)
        output.backward(torch.ones_like(output))
    levels = [torch.randn(2, 40, 11 // step, 20 // step, device=device, requires_grad=True) for step in (1, 2)]
    ops.multiscale_roi_align(levels, rois, (3, 5), [1, 0.5], 2, canonical_scale=8, canonical_level=1).sum().backward()


def nms(device):
    for count in (1, 1060) if device == "cpu" else (1, 1060, 9000):
        corner = torch.rand(count, 2, device=device) * 50
        boxes, scores = torch.cat([corner, corner + 20], 1), torch.rand(count, device=device)
        ops.nms(boxes, scores, 0.5)
        ops.nms_padded(boxes, scores, 0.5, 70, idxs=torch.arange(count, device=device) % 3)


def main(where):
    device = "cpu" if where == "emulator" else where
    for flags, deterministic in ((0, False), (_native.GENERIC_ONLY, False), (_native.GENERIC_ONLY, True)):
        _native.set_extra_flags(flags | (_native.EMULATE if where == "emulator" else 0))
        torch.use_deterministic_algorithms(deterministic)
        for exercise in EXERCISES if flags == 0 else WITH_GENERIC_KERNELS:
            exercise(device)
    if device == "cuda":
        torch.cuda.synchronize()


WITH_GENERIC_KERNELS = [roi_align]
EXERCISES = [*WITH_GENERIC_KERNELS, nms]

if __name__ == "__main__":
    main(sys.argv[1])
