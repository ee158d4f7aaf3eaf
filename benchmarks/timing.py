"""The three clocks: GPU time, wall time and host time. All are in microseconds."""

import functools
import statistics
import time
from collections.abc import Callable

import torch

RUNS = 25
WARM_UPS = 3


@functools.cache
def _cache_flusher() -> torch.Tensor:
    return torch.empty(256 * 2**20, dtype=torch.uint8, device="cuda")


def gpu_time(work: Callable[[], object]) -> float:
    """Between two events, from an empty L2 cache. A sleeping kernel lets the host run ahead."""
    events = []
    for _ in range(WARM_UPS + RUNS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        _cache_flusher().zero_()
        torch.cuda._sleep(2_000_000)
        start.record()
        work()
        end.record()
        torch.cuda.synchronize()
        events.append(start.elapsed_time(end) * 1e3)
    return float(statistics.median(events[WARM_UPS:]))


def wall_time(work: Callable[[], object], synchronize: Callable[[], None] = torch.cuda.synchronize) -> float:
    """From an idle device until the result is ready."""
    times = []
    for _ in range(WARM_UPS + RUNS):
        synchronize()
        start = time.perf_counter()
        work()
        synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return statistics.median(times[WARM_UPS:])


def host_time(work: Callable[[], object], calls: int = 200) -> float:
    """Per call, in bursts short enough that the launch queue never fills."""
    times = []
    for _ in range(WARM_UPS + RUNS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        times.append((time.perf_counter() - start) * 1e6 / calls)
    return statistics.median(times[WARM_UPS:])
