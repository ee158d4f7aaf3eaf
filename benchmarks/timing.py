"""The three clocks: GPU time, wall time and host time. All are in microseconds."""

import functools
import statistics
import time
from collections.abc import Callable

import torch

RUNS = 25
WARM_UPS = 3
HURRIED_RUNS = 3
HURRIED_US = 100_000


def _median(run: Callable[[], float], hurry: bool) -> float:
    """In a hurry, slow work gets one warm-up and as few runs as fill a tenth of a second."""
    for _ in range(1 if hurry else WARM_UPS):
        run()
    times: list[float] = []
    while len(times) < RUNS and not (hurry and len(times) >= HURRIED_RUNS and sum(times) > HURRIED_US):
        times.append(run())
    return statistics.median(times)


@functools.cache
def _cache_flusher() -> torch.Tensor:
    return torch.empty(256 * 2**20, dtype=torch.uint8, device="cuda")


def gpu_time(work: Callable[[], object], hurry: bool = False) -> float:
    """Between two events, from an empty L2 cache. A sleeping kernel lets the host run ahead."""

    def run() -> float:
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        _cache_flusher().zero_()
        torch.cuda._sleep(2_000_000)
        start.record()
        work()
        end.record()
        torch.cuda.synchronize()
        return float(start.elapsed_time(end)) * 1e3

    return _median(run, hurry)


def wall_time(
    work: Callable[[], object], synchronize: Callable[[], None] = torch.cuda.synchronize, hurry: bool = False
) -> float:
    """From an idle device until the result is ready."""

    def run() -> float:
        synchronize()
        start = time.perf_counter()
        work()
        synchronize()
        return (time.perf_counter() - start) * 1e6

    return _median(run, hurry)


def host_time(work: Callable[[], object]) -> float:
    return host_times(work)[0]


def host_times(*works: Callable[[], object], calls: int = 200) -> list[float]:
    """Per call, in bursts short enough that the launch queue never fills. The works take turns, so drift hits all."""

    def burst(work: Callable[[], object]) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        return (time.perf_counter() - start) * 1e6 / calls

    rounds = [[burst(work) for work in works] for _ in range(WARM_UPS + RUNS)]
    return [statistics.median(times) for times in zip(*rounds[WARM_UPS:], strict=True)]
