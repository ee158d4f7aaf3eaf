"""Whole extensions: jitops' build of each beside nvcc's. Each build runs in processes of its own."""

import functools
import shutil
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
from jitops import _native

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
    for path in Path(_native.build_folder()).iterdir():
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


def _checked_times(package: str, workloads: list[Workload], clock: processes.Clock, *modes: str) -> list[list[float]]:
    """Our times under each value of JITOPS_SPECIALIZE, and then nvcc's, once the builds are seen to agree."""
    folder, (ours, theirs) = _new_folder(), _builds(package)
    their_times = theirs.run(processes.steady_calls, workloads, clock, folder / "theirs")
    times = []
    for mode in modes:
        times.append(ours.run(processes.steady_calls, workloads, clock, folder / mode, JITOPS_SPECIALIZE=mode))
        for got, expected in zip(*(torch.load(folder / name, mmap=True) for name in (mode, "theirs")), strict=True):
            # Atomic sums come in any order.
            tolerance = 1e-5 * expected.abs().max().item() if expected.is_floating_point() else 0
            torch.testing.assert_close(got, expected, rtol=0, atol=tolerance)
    shutil.rmtree(folder)
    return [*times, their_times]


@functools.cache
def _host_times(package: str) -> list[list[float]]:
    return _checked_times(package, [SUBJECTS[package].small], timing.host_time, "1")


@functools.cache
def _gpu_times(package: str) -> list[list[float]]:
    """Unspecialised, specialised, and nvcc's."""
    return _checked_times(package, list(SUBJECTS[package].realistic.values()), timing.gpu_time, "0", "1")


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
    (ours,), (theirs,) = _host_times(package)
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1 / 1.25)


def gpu_time(package: str, index: int, name: str) -> Result:
    ours, _, theirs = (times[index] for times in _gpu_times(package))
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1 / 1.03)


def specialised_time(package: str, index: int, name: str) -> Result:
    _, ours, theirs = (times[index] for times in _gpu_times(package))
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=0.97)


def mean_specialised_time(name: str) -> Result:
    ours, theirs = (
        statistics.geometric_mean(time for package in SUBJECTS for time in _gpu_times(package)[side]) for side in (1, 2)
    )
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1.2)


def wall_time(package: str, workload: Workload, name: str) -> Result:
    (ours,), (theirs,) = _checked_times(package, [workload], timing.wall_time, "1")
    return Result(name, ours, peer="nvcc", theirs=theirs, least_ratio=1 / 1.05)


def _rows_of(package: str) -> dict[str, Callable[[str], Result]]:
    return {
        f"extension {package}: build": partial(build_time, package),
        f"extension {package}: warm start": partial(start_time, package),
        f"extension {package}: call": partial(host_time, package),
        **{
            f"extension {package}: {kind}, {workload}": partial(row, package, index)
            for kind, row in (("GPU", gpu_time), ("specialised", specialised_time))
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
