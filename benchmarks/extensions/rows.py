"""Whole extensions: jitops' build of each beside nvcc's. Each build runs in processes of its own."""

import functools
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

from benchmarks import timing
from benchmarks.extensions import peers, processes, small_machine
from benchmarks.extensions.workloads import PLAIN_SUBJECTS, SUBJECTS, Workload
from benchmarks.report import Result
from jitops._build import store

STARTS = 3


@dataclass(frozen=True)
class Build:
    modules: Path
    cache: Path
    seconds_to_result: float

    def run(self, function: Callable[..., processes.T], *arguments: object, **variables: str) -> processes.T:
        return processes.in_new_process(partial(function, self.modules, *arguments), **_caches(self.cache), **variables)


def _caches(folder: Path) -> dict[str, str]:
    # The driver keeps NVRTC's results in a cache of its own.
    return {"JITOPS_CACHE_DIR": str(folder / "jitops"), "CUDA_CACHE_PATH": str(folder / "driver")}


@functools.cache
def _scratch() -> "tempfile.TemporaryDirectory[str]":
    return tempfile.TemporaryDirectory()


def _new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=_scratch().name))


def _precompile_shims(package: str, cache: Path) -> None:
    """They depend on the package's flags, so this builds the package with the usual cache, and takes only them."""
    processes.in_new_process(partial(processes.build, package, _new_folder(), with_jitops=True))
    folder = cache / "jitops" / "extensions"
    folder.mkdir(parents=True)
    for path in store.writable_folder().iterdir():
        if path.name.endswith((".gch", ".shims.o")):
            (folder / path.name).symlink_to(path)


@functools.cache
def _builds(package: str) -> tuple[Build, Build]:
    """Ours, then nvcc's."""
    theirs, ours, cache = _new_folder(), _new_folder(), _new_folder()
    their_seconds = peers.unpack(package, theirs)
    _precompile_shims(package, cache)
    our_seconds = processes.in_new_process(partial(processes.build, package, ours, with_jitops=True), **_caches(cache))

    def until_result(modules: Path, cache: Path, seconds: float) -> Build:
        first_call = Build(modules, cache, 0).run(processes.first_call, SUBJECTS[package].small)
        return Build(modules, cache, seconds + first_call)

    return until_result(ours / "built", cache, our_seconds), until_result(theirs, _new_folder(), their_seconds)


@functools.cache
def _their_times(package: str, workloads: tuple[Workload, ...], clock: processes.Clock) -> tuple[list[float], Path]:
    results = _new_folder() / "results"
    return _builds(package)[1].run(processes.steady_calls, workloads, clock, results), results


@functools.cache
def _times(
    package: str, workloads: tuple[Workload, ...], clock: processes.Clock, specialised: bool = True
) -> list[tuple[float, float]]:
    """Ours and nvcc's for each workload, once the two builds are seen to agree."""
    their_times, their_results = _their_times(package, workloads, clock)
    results, switch = _new_folder() / "results", str(int(specialised))
    times = _builds(package)[0].run(processes.steady_calls, workloads, clock, results, JITOPS_SPECIALIZE=switch)
    for ours, theirs in zip(*(torch.load(file, mmap=True) for file in (results, their_results)), strict=True):
        # Atomic sums come in any order, and 16-bit floats then round either way.
        tolerance = max(1e-5, torch.finfo(theirs.dtype).eps) if theirs.is_floating_point() else 0
        torch.testing.assert_close(ours, theirs, rtol=0, atol=tolerance * theirs.abs().max().item())
    results.unlink()
    return list(zip(times, their_times, strict=True))


def _host_times(package: str) -> tuple[float, float]:
    return _times(package, (SUBJECTS[package].small,), timing.host_time)[0]


def _gpu_times(package: str, specialised: bool) -> list[tuple[float, float]]:
    return _times(package, tuple(SUBJECTS[package].realistic.values()), timing.gpu_time, specialised)


def build_time(package: str, name: str) -> Result:
    ours, theirs = (build.seconds_to_result for build in _builds(package))
    _host_times(package)  # checks the result of the same call
    return Result(name, ours, unit="s", peer="nvcc", theirs=theirs, least_ratio=10)


def mean_build_time(name: str) -> Result:
    sides = zip(*map(_builds, PLAIN_SUBJECTS), strict=True)
    ours, theirs = (statistics.geometric_mean(build.seconds_to_result for build in side) for side in sides)
    return Result(name, ours, unit="s", peer="nvcc", theirs=theirs, least_ratio=30)


def start_time(package: str, name: str) -> Result:
    ours, theirs = (
        1e3 * statistics.median(build.run(processes.first_call, SUBJECTS[package].small) for _ in range(STARTS))
        for build in _builds(package)
    )
    return Result(name, ours, unit="ms", peer="nvcc", theirs=theirs, most=round(theirs + 100))


def host_time(package: str, name: str) -> Result:
    ours, theirs = _host_times(package)
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1 / 1.25)


def gpu_time(package: str, index: int, specialised: bool, name: str) -> Result:
    ours, theirs = _gpu_times(package, specialised)[index]
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=0.97 if specialised else 1 / 1.03)


def mean_specialised_time(name: str) -> Result:
    sides = zip(*(pair for package in SUBJECTS for pair in _gpu_times(package, True)), strict=True)
    ours, theirs = map(statistics.geometric_mean, sides)
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1.2)


def wall_time(package: str, workload: Workload, name: str) -> Result:
    ((ours, theirs),) = _times(package, (workload,), timing.wall_time)
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1 / 1.05)


def _rows_of(package: str) -> dict[str, Callable[[str], Result]]:
    return {
        f"extension {package}: build": partial(build_time, package),
        f"extension {package}: warm start": partial(start_time, package),
        f"extension {package}: call": partial(host_time, package),
        **{
            f"extension {package}: {kind}, {workload}": partial(gpu_time, package, index, kind == "specialised")
            for kind in ("GPU", "specialised")
            for index, workload in enumerate(SUBJECTS[package].realistic)
        },
        **{
            f"extension {package}: wall, {step}": partial(wall_time, package, workload)
            for step, workload in SUBJECTS[package].steps.items()
        },
    }


# Without nvcc or its kept builds, only the rows that have no peer are left.
MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    **{name: row for package in filter(peers.can_be_had, SUBJECTS) for name, row in _rows_of(package).items()},
    **({"extension builds, geometric mean": mean_build_time} if all(map(peers.can_be_had, PLAIN_SUBJECTS)) else {}),
    **(
        {"extension kernels, specialised, geometric mean": mean_specialised_time}
        if all(map(peers.can_be_had, SUBJECTS))
        else {}
    ),
    **small_machine.MEASUREMENTS,
}
