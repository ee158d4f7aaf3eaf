"""What a new process pays: an import, and a first call. So nothing here imports jitops or CuPy up front."""

import importlib
import multiprocessing
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import torch

from benchmarks import vector_add
from benchmarks.contest import all_contests, arguments_of, usual_workloads
from benchmarks.report import Result

RUNS = 5


def import_time(name: str) -> Result:
    def median(module: str) -> float:
        return statistics.median(_in_new_process(partial(_time_import, module)) for _ in range(RUNS))

    return Result(name, median("jitops.ops"), unit="ms", peer="CuPy", theirs=median("cupy"), least_ratio=3)


def first_call(workload: str, name: str) -> Result:
    with tempfile.TemporaryDirectory() as empty:
        return Result(name, _in_new_process(partial(_time_builtin, workload), empty), unit="ms", most=1000)


def first_call_of_own_op(cache: str, least_ratio: float, name: str) -> Result:
    def median(library: str) -> float:
        timer = partial(_time_own_op, library)
        with tempfile.TemporaryDirectory() as folder:
            if cache == "warm":
                _in_new_process(timer, f"{folder}/0")
            runs = range(RUNS) if cache == "empty" else [0] * RUNS
            return statistics.median(_in_new_process(timer, f"{folder}/{run}") for run in runs)

    return Result(name, median("jitops"), unit="ms", peer="CuPy", theirs=median("cupy"), least_ratio=least_ratio)


def _in_new_process(timer: Callable[[], float], cache: str | None = None) -> float:
    """A child of a process that has imported torch and nothing else, which saves seconds on each."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_with_cache, timer, cache).result()


def _with_cache(timer: Callable[[], float], cache: str | None) -> float:
    if cache is not None:
        # The driver keeps NVRTC's results in a cache of its own.
        os.environ.update(JITOPS_CACHE_DIR=cache, CUPY_CACHE_DIR=cache, CUDA_CACHE_PATH=cache, JITOPS_COMPILE="1")
    return timer()


def _milliseconds(work: Callable[[], object], synchronize: Callable[[], None] = torch.cuda.synchronize) -> float:
    synchronize()
    start = time.perf_counter()
    work()
    synchronize()
    return (time.perf_counter() - start) * 1e3


def _time_import(module: str) -> float:
    return _milliseconds(partial(importlib.import_module, module), synchronize=lambda: None)


def _time_builtin(workload: str) -> float:
    return _milliseconds(partial(all_contests()[workload.split("/")[0]].ours, **arguments_of(workload, "cuda")))


def _time_own_op(library: str) -> float:
    importlib.import_module(library)
    a, b = vector_add.operands()
    return _milliseconds(lambda: vector_add.DEFINE[library]()(a, b))


def first_calls() -> dict[str, Callable[[str], Result]]:
    """One workload for each operator. Listing them imports jitops, so a new process must not."""
    samples = {workload.split("/")[0]: workload for workload in usual_workloads()}
    usual = (
        "roi_align/box_head",
        "grid_sample/features",
        "batched_nms/30k",
        "deform_conv2d/c4",
        "ms_deform_attn/decoder",
    )
    samples |= {workload.split("/")[0]: workload for workload in usual}
    return {f"first-call {operator}": partial(first_call, workload) for operator, workload in samples.items()}


MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    "first-call jitops.op, empty cache": partial(first_call_of_own_op, "empty", 1),
    "first-call jitops.op, warm cache": partial(first_call_of_own_op, "warm", 5),
    "import jitops.ops": import_time,
}
