"""Compile kernels into the cache ahead of time. No GPU is needed."""

import argparse
import importlib
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from jitops import _native
from jitops._extension import listing

# The first Linux driver of these CUDA releases.
_OLDEST_DRIVERS = {"12.0": 525, "12.8": 570, "12.9": 575, "13.0": 580}

# Any other error, such as a full disk, would meet every kernel.
_ABOUT_ONE_KERNEL = ("could not compile", "whose headers are not installed")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--arch",
        metavar="LIST",
        action="append",
        default=[],
        help="targets, such as '8.0 9.0+PTX' (default: JITOPS_ARCH, TORCH_CUDA_ARCH_LIST, or this machine's GPUs)",
    )
    parser.add_argument(
        "--from",
        dest="records",
        metavar="FILE",
        action="append",
        default=[],
        help="also build for the calls and kernels in a JITOPS_RECORD file; may repeat, and - is standard input",
    )
    parser.add_argument(
        "-j", dest="jobs", metavar="N", type=int, help="kernels to compile at once (default: all processors)"
    )
    parser.add_argument(
        "modules",
        metavar="MODULE",
        nargs="*",
        help="also build the kernels of the extensions, jitops.op and jitops.load calls that importing these reaches",
    )
    parser.add_argument(
        "--no-builtins", action="store_true", help="build only for the modules and the record, which takes seconds"
    )
    parser.add_argument("--strict", action="store_true", help="fail if any kernel does not compile")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    from tqdm import tqdm

    if options.jobs is not None and options.jobs < 1:
        raise ValueError(f"-j must be at least 1, got {options.jobs}")
    if "" in options.records:
        raise ValueError("--from must name a file")
    for name in options.modules:
        _import(name)
    refusals = listing.name_all_kernels()
    start = time.perf_counter()
    with ExitStack() as copies:
        records = b"\n".join(os.fsencode(_as_file(name, copies)) for name in options.records)
        plan = _native.PrebuildPlan(" ".join(options.arch), records, not options.no_builtins)
    kernels, compilers = plan.summary["kernels"], plan.summary["compilers"]
    jobs = len(kernels) * len(compilers)

    def build(job: int) -> bool | None:
        try:
            return plan.run(job)
        except RuntimeError as error:
            if not any(words in str(error) for words in _ABOUT_ONE_KERNEL):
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
    for index, compiler in enumerate(compilers):
        built = len(kernels) - results[index :: len(compilers)].count(None)
        cuda = compiler["oldest_cuda"]
        driver = f"driver {_OLDEST_DRIVERS[cuda]}" if cuda in _OLDEST_DRIVERS else f"a driver for CUDA {cuda}"
        print(f"  {compiler['target']}: {built} kernels from NVRTC {compiler['nvrtc']}, for {driver} or newer")

    failures: dict[int, list[str]] = {}
    for job, result in enumerate(results):
        if result is None:
            compiler = compilers[job % len(compilers)]
            failures.setdefault(job // len(compilers), []).append(f"{compiler['target']} (NVRTC {compiler['nvrtc']})")
    skipped = [
        *_not_attempted(options, plan.summary),
        *(f"a kernel: {message}" for message in refusals),
        *(
            f"{kernels[at]}: it did not compile for {', '.join(where)}; see the warnings"
            for at, where in failures.items()
        ),
    ]
    if skipped:
        print("Skipped:", *skipped, sep="\n  ")
    # A file may hold kernels, or a template dtypes, that nobody calls. Those come last.
    if any(at < plan.summary["first_optional"] for at in failures) or (options.strict and (failures or refusals)):
        raise RuntimeError("some kernels did not compile")
    return 0


def _as_file(name: str, copies: ExitStack) -> Path:
    """The runtime reads only regular files, since a pipe could block it, so a pipe is copied to one."""
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises for an unknown user)
    try:
        if name != "-" and not path.is_fifo():
            return path
        copy = Path(copies.enter_context(tempfile.TemporaryDirectory(prefix="jitops-")), "piped-record")
        copy.write_bytes(sys.stdin.buffer.read() if name == "-" else path.read_bytes())
    except OSError as error:
        raise ValueError(f"cannot read the record {name}: {error.strerror}") from None
    return copy


def _not_attempted(options: argparse.Namespace, summary: dict[str, Any]) -> Iterator[str]:
    if options.no_builtins:
        yield "the built-in operators' common kernels: --no-builtins was given"
    if listing.has_extensions() and not options.records:
        yield "any kernels behind extensions' calls of CUB and Thrust: only a record, passed with --from, names them"
    if names := summary["unknown_templates"]:
        yield f"{', '.join(names)}: the template arguments are not known yet; record a run, and pass it with --from"
    if names := summary["never_launched"]:
        yield f"{', '.join(names)}: not launched in the recorded run; name the module too, or record more"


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
