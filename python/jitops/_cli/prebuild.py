"""Compile kernels into the cache ahead of time. No GPU is needed."""

import argparse
import importlib
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from jitops import _native

# The first Linux driver of each CUDA major version.
_OLDEST_DRIVERS = {"12.0": 525, "13.0": 580}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arch",
        metavar="LIST",
        action="append",
        default=[],
        help="targets, such as '8.0 9.0+PTX' (default: JITOPS_ARCH, TORCH_CUDA_ARCH_LIST, or this machine's GPUs)",
    )
    parser.add_argument(
        "--from", dest="record", metavar="FILE", help="also build for the calls in a JITOPS_RECORD file"
    )
    parser.add_argument(
        "-j", dest="jobs", metavar="N", type=int, help="kernels to compile at once (default: all processors)"
    )
    parser.add_argument(
        "modules",
        metavar="MODULE",
        nargs="*",
        help="also build what importing these defines with jitops.op or jitops.load",
    )
    parser.add_argument("--no-builtins", action="store_true", help=argparse.SUPPRESS)  # spares the tests minutes
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    if options.jobs is not None and options.jobs < 1:
        raise ValueError(f"-j must be at least 1, got {options.jobs}")
    if options.record == "":
        raise ValueError("--from must name a file")
    for name in options.modules:
        _import(name)
    start = time.perf_counter()
    plan = _native.PrebuildPlan(" ".join(options.arch), os.fsencode(options.record or ""), not options.no_builtins)
    kernels, compilers = plan.summary["kernels"], plan.summary["compilers"]
    jobs = len(kernels) * len(compilers)

    def build(job: int) -> bool | None:
        try:
            return plan.run(job)
        except RuntimeError as error:
            # A loaded file may hold kernels, or a template dtypes, that nobody calls.
            if job // len(compilers) < plan.summary["first_loaded"] or "could not compile" not in str(error):
                raise
            tqdm.write(f"jitops: warning: skipping a kernel: {error}", file=sys.stderr)
            return None

    with ThreadPoolExecutor(options.jobs or len(os.sched_getaffinity(0))) as pool:
        try:
            results = list(tqdm(pool.map(build, range(jobs)), total=jobs, unit="kernel", leave=False, disable=None))
        finally:
            pool.shutdown(cancel_futures=True)

    folder = _native.report("cache")["folders"][0]["path"]
    elapsed = time.perf_counter() - start
    print(f"Compiled {results.count(True)} kernels and found {results.count(False)} in {folder} ({elapsed:.1f} s).")
    if None in results:
        print(f"  {results.count(None)} kernels of loaded files did not compile; see the warnings.")
    for compiler in compilers:
        cuda = compiler["oldest_cuda"]
        driver = f"driver {_OLDEST_DRIVERS[cuda]}" if cuda in _OLDEST_DRIVERS else f"a driver for CUDA {cuda}"
        print(f"  {compiler['target']}: {len(kernels)} kernels from NVRTC {compiler['nvrtc']}, for {driver} or newer")
    return 0


def _import(name: str) -> None:
    # As `python -m` does, and the installed command does not.
    if "" not in sys.path:
        sys.path.insert(0, "")
    if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
        raise ValueError(f"expected a module's name, such as my_package.ops, got {name!r}")
    try:
        importlib.import_module(name)
    except ImportError as error:
        raise ValueError(f"cannot import {name}: {error}") from error
