"""All of mmcv, installed on two cores as in a `docker build`. It needs no GPU."""

import contextlib
import functools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.extensions import sources
from benchmarks.report import Result


@functools.cache
def _install() -> tuple[float, float]:
    """Seconds, and the peak MiB of all its processes together. pip and the precompiled header are included."""
    package = sources.PACKAGES["mmcv"]
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    with tempfile.TemporaryDirectory() as folder:
        search_path = [*sources.import_path(package, Path(folder, "setuptools")), os.environ.get("PYTHONPATH")]
        variables = {"JITOPS_CACHE_DIR": f"{folder}/cache", "PYTHONPATH": os.pathsep.join(filter(None, search_path))}
        command = ["taskset", "-c", cores, sys.executable, "-m", "jitops", "install", str(sources.archive(package))]
        command += ["--quiet", "--no-deps", "--no-index", "--no-cache-dir", "--target", f"{folder}/installed"]
        start, peak = time.perf_counter(), 0
        with subprocess.Popen(command, env=os.environ | variables) as process:
            while process.poll() is None:
                peak = max(peak, _resident_bytes(process.pid))
                time.sleep(0.1)
        seconds = time.perf_counter() - start
        if process.returncode or not list(Path(folder, "installed", "mmcv").glob("_ext*.so")):
            raise RuntimeError("mmcv did not build")
    return seconds, peak / 2**20


def _resident_bytes(process: int) -> int:
    """With its descendants. Pages that they share count once for each."""
    total = 0
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
        total = int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            total += sum(_resident_bytes(int(child)) for child in children.read_text().split())
    return total


MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    "cpu extension mmcv: install on 2 cores": lambda name: Result(name, _install()[0], unit="s", most=120),
    "cpu extension mmcv: its peak memory": lambda name: Result(name, _install()[1], unit="MiB", most=2048),
}
