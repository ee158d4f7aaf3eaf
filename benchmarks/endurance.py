"""A long run with changing shapes must neither leak nor keep compiling."""

import random
import resource
import time
from collections.abc import Callable
from pathlib import Path

import torch

import jitops
from benchmarks.report import Result
from jitops import _native, ops

CALLS = 1_000_000


def _growth(name: str, run: Callable[[int], None]) -> Result:
    """How far the host's and the GPU's peak memory grow after the first tenth of the calls."""

    def measure(calls: int) -> tuple[float, int]:
        run(calls)
        while _native.report("specialiser")["jobs"] > 0:
            time.sleep(0.01)
        host = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
        return host + torch.cuda.max_memory_reserved() / 2**20, _native.report("kernels")

    (memory_before, kernels_before), (memory, kernels) = measure(CALLS // 10), measure(CALLS - CALLS // 10)
    if kernels != kernels_before:
        raise AssertionError(f"{name}: {kernels - kernels_before} more kernels were loaded")
    return Result(name, memory - memory_before, unit="MiB", most=4)


def million_calls(name: str) -> Result:
    choose = random.Random(0).randint
    features, boxes = torch.randn(1, 32, 64, 64, device="cuda"), torch.rand(500, 5, device="cuda").cumsum(1)
    grid, scores = torch.rand(1, 40, 40, 2, device="cuda"), torch.rand(500, device="cuda")

    def run(calls: int) -> None:
        for _ in range(calls // 100):
            input, count = features[:, :, : choose(8, 64), : choose(8, 64)], choose(1, 500)
            rois, points = boxes[:count], grid[:, : choose(2, 40), : choose(2, 40)]
            ops.nms(rois[:, 1:], scores[:count], 0.5)
            for call in range(99):
                _ = ops.roi_align(input, rois, 7, 1.0, 2) if call % 2 else ops.grid_sample(input, points)

    return _growth(name, run)


def million_launches(name: str) -> Result:
    """Of a user's kernel. Each size lasts long enough to look fixed."""
    choose = random.Random(0).randint
    kernel = jitops.load(Path(__file__).parents[1] / "examples/old_extension/gather_cuda.cu").gather_forward_kernel
    features, output = torch.randn(2, 8 * 64, device="cuda")
    index = torch.zeros(64, dtype=torch.int64, device="cuda")

    def run(calls: int) -> None:
        for _ in range(calls // 200):
            channels, points, count = choose(1, 8), choose(1, 64), choose(1, 64)
            launch = kernel[(channels * count + 255) // 256, 256]
            for _ in range(200):
                launch(channels * count, features, index, output, channels, points, count)

    return _growth(name, run)


MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    "endurance, a million calls": million_calls,
    "endurance, a million launches of a loaded kernel": million_launches,
}
