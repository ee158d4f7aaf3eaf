"""nvcc's builds, which take minutes and so are kept: an archive for each package, with its modules and its time.

They are in build/nvcc, or in the folder that NVCC_BUILDS names. Delete them when the machine changes.
"""

import os
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path

import torch

from benchmarks.extensions import processes, sources
from benchmarks.extensions.workloads import SUBJECTS


def can_be_had(name: str) -> bool:
    return torch.cuda.is_available() and (_archive(name).exists() or shutil.which("nvcc") is not None)


def unpack(name: str, folder: Path) -> float:
    """Returns the seconds that the build took."""
    build_missing([name])
    subprocess.run(["tar", "-xf", _archive(name), "-C", folder], check=True)
    return float((folder / "seconds").read_text())


def build_missing(names: Iterable[str]) -> None:
    """Side by side, but only so far as every file has a core of its own: waiting would inflate their times."""
    waiting = [name for name in names if not _archive(name).exists()]
    running: dict[Future[None], int] = {}  # with the cores that each takes
    with ThreadPoolExecutor(len(SUBJECTS)) as pool:
        while waiting or running:
            for name in list(waiting):
                if not running or sum(running.values()) + SUBJECTS[name].width <= len(os.sched_getaffinity(0)):
                    waiting.remove(name)
                    running[pool.submit(_build, name)] = SUBJECTS[name].width
            for finished in wait(running, return_when=FIRST_COMPLETED).done:
                del running[finished]
                finished.result()


def _architecture() -> str:
    return ".".join(map(str, torch.cuda.get_device_capability()))


def _archive(name: str) -> Path:
    folder = Path(os.environ.get("NVCC_BUILDS") or sources.ROOT / "build" / "nvcc").resolve()
    return folder / f"{name}-torch{torch.__version__.replace('+', '-')}-sm{_architecture()}.tar.xz"


def _build(name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        work, built = partial(processes.build, name, Path(scratch), with_jitops=False), Path(scratch, "built")
        seconds = processes.in_new_process(work, TORCH_CUDA_ARCH_LIST=_architecture())
        (built / "seconds").write_text(f"{seconds}\n")
        subprocess.run(["strip", "--strip-unneeded", *built.rglob("*.so")], check=True)
        with tarfile.open(Path(scratch, "archive"), "w:xz", preset=1) as archive:
            archive.add(built, ".")
        _archive(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(Path(scratch, "archive"), _archive(name))
    print(f"nvcc built {name} in {seconds:.0f} s", flush=True)
