"""What runs in new processes, which start with torch imported and nothing else. So nothing here imports jitops."""

import importlib
import multiprocessing
import os
import runpy
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import torch

from benchmarks.extensions import sources
from benchmarks.extensions.workloads import Call, Workload

SETTLING_CALLS = 40

T = TypeVar("T")
Clock = Callable[[Callable[[], object]], float]


def in_new_process(work: Callable[[], T], **variables: str) -> T:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_with_variables, work, variables).result()


def _with_variables(work: Callable[[], T], variables: dict[str, str]) -> T:
    os.environ.update(variables)
    return work()


def build(name: str, folder: Path, with_jitops: bool) -> float:
    """Runs its setup.py, leaves the modules under `folder`/built, and returns the seconds taken."""
    package = sources.PACKAGES[name]
    os.chdir(sources.unpack(package, folder / "source"))
    os.environ.update(package.variables)
    sys.path[:0] = sources.import_path(package, folder / "setuptools")
    sys.argv = ["setup.py", "build_ext", "--build-lib", str(folder / "built")]
    # As under pip, with which setuptools does not fetch `setup_requires`.
    as_under_pip = importlib.import_module("setuptools.build_meta").no_install_setup_requires()
    with (folder / "log").open("w") as log:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(log.fileno(), stream.fileno())
    start = time.perf_counter()
    if with_jitops:
        importlib.import_module("jitops.compat").install("cpp_extension", replace=True)
    else:
        _keep_to_this_gpu()
    try:
        with as_under_pip:
            runpy.run_path("setup.py", run_name="__main__")
    except (Exception, SystemExit) as error:
        sys.stdout.flush()
        raise RuntimeError(f"{name} did not build: {error}\n{(folder / 'log').read_text()[-3000:]}") from error
    return time.perf_counter() - start


def _keep_to_this_gpu() -> None:
    """Some setup.py files name every GPU that they know, which would multiply nvcc's time."""
    builder: Any = importlib.import_module("torch.utils.cpp_extension")
    make = builder.CUDAExtension

    def make_without_targets(*arguments: object, **options: object) -> Any:
        extension = make(*arguments, **options)
        if isinstance(flags := extension.extra_compile_args, dict) and "nvcc" in flags:
            flags["nvcc"] = [flag for flag in flags["nvcc"] if not flag.startswith(("-gencode", "arch="))]
        return extension

    builder.CUDAExtension = make_without_targets


def first_call(built: Path, workload: Workload) -> float:
    """Seconds to import the module and have one result."""
    call = _prepare(workload)
    torch.cuda.synchronize()
    start = time.perf_counter()
    call(_import(built, workload.module))
    torch.cuda.synchronize()
    return time.perf_counter() - start


def steady_calls(built: Path, workloads: Sequence[Workload], clock: Clock, results: Path) -> list[float]:
    """Microseconds by `clock`. The calls' results are saved, to be compared with the other build's."""
    times, tensors = [], []
    for workload in workloads:
        work = partial(_prepare(workload), _import(built, workload.module))
        _settle(work)
        times.append(clock(work))
        outputs = work()
        tensors += [each.cpu() for each in ([outputs] if isinstance(outputs, torch.Tensor) else outputs)]
    torch.save(tensors, results)
    return times


def _settle(work: Callable[[], object]) -> None:
    """Gives jitops, if it is here, the launches and the time that it takes to specialise."""
    for _ in range(SETTLING_CALLS):
        work()
        while "jitops" in sys.modules and sys.modules["jitops"]._native.report("specialiser")["jobs"] > 0:
            time.sleep(0.005)


def _prepare(workload: Workload) -> Call:
    torch.manual_seed(0)
    return workload.prepare()


@cache
def _import(built: Path, name: str) -> ModuleType:
    """The compiled module alone, since the Python around it is the same in both builds."""
    (path,) = built.rglob(f"{name}.*so")
    if path.parent.name == "torch_scatter":  # no Python module, but a library of operators
        torch.ops.load_library(path)
        return torch.ops
    spec = spec_from_file_location(name, path)
    assert spec is not None
    assert spec.loader is not None
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
