"""A long run with changing shapes must neither leak nor keep compiling."""

import random
import resource
from collections.abc import Callable

import torch

from benchmarks.report import Result
from jitops import _native, ops

CALLS = 1_000_000


def million_calls(name: str) -> Result:
    """How far the host's and the GPU's peak memory grow after the first tenth of the calls."""
    choose = random.Random(0).randint
    features, boxes = torch.randn(1, 32, 64, 64, device="cuda"), torch.rand(500, 5, device="cuda").cumsum(1)
    grid, scores = torch.rand(1, 40, 40, 2, device="cuda"), torch.rand(500, device="cuda")

    def run(calls: int) -> tuple[float, int]:
        for _ in range(calls // 100):
            input, count = features[:, :, : choose(8, 64), : choose(8, 64)], choose(1, 500)
            rois, points = boxes[:count], grid[:, : choose(2, 40), : choose(2, 40)]
            ops.nms(rois[:, 1:], scores[:count], 0.5)
            for call in range(99):
                _ = ops.roi_align(input, rois, 7, 1.0, 2) if call % 2 else ops.grid_sample(input, points)
        host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        return host + torch.cuda.max_memory_reserved() / 2**20, _native.report("kernels")

    (memory_before, kernels_before), (memory, kernels) = run(CALLS // 10), run(CALLS - CALLS // 10)
    if kernels != kernels_before:
        raise AssertionError(f"{name}: {kernels - kernels_before} more kernels were loaded")
    return Result(name, memory - memory_before, unit="MiB", most=4)


MEASUREMENTS: dict[str, Callable[[str], Result]] = {"endurance, a million calls": million_calls}
