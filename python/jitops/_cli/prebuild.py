"""Compile kernels into the cache ahead of time. No GPU is needed."""

import argparse
import os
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
        "-j", "--jobs", metavar="N", type=int, help="kernels to compile at once (default: all processors)"
    )
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    if options.jobs is not None and options.jobs < 1:
        raise ValueError(f"-j must be at least 1, got {options.jobs}")
    if options.record == "":
        raise ValueError("--from must name a file")
    start = time.perf_counter()
    plan = _native.PrebuildPlan(" ".join(options.arch), os.fsencode(options.record or ""))
    kernels, compilers = plan.summary["kernels"], plan.summary["compilers"]
    jobs = len(kernels) * len(compilers)

    with ThreadPoolExecutor(options.jobs or len(os.sched_getaffinity(0))) as pool:
        try:
            compiled = sum(tqdm(pool.map(plan.run, range(jobs)), total=jobs, unit="kernel", leave=False, disable=None))
        finally:
            pool.shutdown(cancel_futures=True)

    folder = _native.report("cache")["folders"][0]["path"]
    print(f"Compiled {compiled} kernels and found {jobs - compiled} in {folder} ({time.perf_counter() - start:.1f} s).")
    for compiler in compilers:
        cuda = compiler["oldest_cuda"]
        driver = f"driver {_OLDEST_DRIVERS[cuda]}" if cuda in _OLDEST_DRIVERS else f"a driver for CUDA {cuda}"
        print(f"  {compiler['target']}: {len(kernels)} kernels from NVRTC {compiler['nvrtc']}, for {driver} or newer")
    return 0
