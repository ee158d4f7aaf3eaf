"""Runs rows in other processes. A kernel that faults spoils its process for good, and must not spoil the run."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import contextmanager
from unittest import mock

import torch

from benchmarks import measure
from benchmarks.report import Failure, Result
from benchmarks.rows import Row

MOST_PROCESSES = 16  # each takes a context on the GPU, and room for a row's arrays


def warm_up(rows: Sequence[Row], slow_peers: bool) -> None:
    """Compiles the rows' kernels on all cores. What fails here fails again, and is reported, when it is timed."""
    jobs: list[tuple[Row, str | None, int]] = [
        (row, name, part)
        for row in rows
        for name, peer in measure.peers_of(row, slow_peers).items()
        for part in range(len(peer.tilings) or 1)
    ]
    jobs += [(row, None, 0) for row in rows]
    with _pool(min(len(jobs), len(os.sched_getaffinity(0)), MOST_PROCESSES)) as pool:
        wait([pool.submit(measure.warm_up, *job) for job in jobs])


def measure_each(rows: Sequence[Row], slow_peers: bool, candidates: bool) -> Iterator[Result | Failure]:
    """One row at a time, in one process until that breaks."""
    remaining = list(rows)
    while remaining:
        with _pool(1) as pool:
            is_sound = True
            while remaining and is_sound:
                row = remaining.pop(0)
                try:
                    yield pool.submit(measure.measure, row, slow_peers, candidates).result()
                except Exception as error:
                    yield Failure.of(row.name, error, row.shape)
                    is_sound = _is_sound(pool)


def _is_sound(pool: ProcessPoolExecutor) -> bool:
    try:
        pool.submit(torch.cuda.synchronize).result()
    except Exception:
        return False
    return True


@contextmanager
def _pool(processes: int) -> Iterator[ProcessPoolExecutor]:
    # mmcv's kernels are loaded through jitops, whose specialisation would make them faster than mmcv's own build.
    with mock.patch.dict(os.environ, JITOPS_SPECIALIZE="0"):
        pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"))
        try:
            yield pool
        finally:
            pool.shutdown(cancel_futures=True)
