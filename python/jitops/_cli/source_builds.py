"""Has pip build a package's sources into a wheel, with jitops as its builder. `install` and `wheel` share this."""

import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from jitops import _native
from jitops._build import notices, posing, store, zig
from jitops._build.toolchain import Compiler

_STARTUP = Path(posing.__file__).with_name("startup")


def prepare_tools() -> None:
    # Without build isolation, pip brings none of these.
    missing = [name for name in ("pip", "setuptools", "torch") if importlib.util.find_spec(name) is None]
    if not importlib.metadata.entry_points(group="distutils.commands", name="bdist_wheel"):
        missing.append("wheel")  # part of setuptools since 70.1
    if missing:
        raise RuntimeError(f"building a package needs {' and '.join(missing)} in this environment; install that first")
    if _native.report("zig")["is_chosen"]:
        with store.scratch_folder() as scratch:
            zig.prepare(Compiler(), scratch)  # here, because pip would hide its progress


def build(source: str, folder: Path, options: Sequence[str]) -> Path | None:
    """The wheel, in a folder that is made for it. None if pip failed, and has said why."""
    # pip's cache may hold a wheel that nvcc built, and must not hand ours to a plain `pip install`.
    command = ["wheel", *options, "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    command += ["--no-binary=:all:", f"--wheel-dir={folder}", source]
    told = folder.with_suffix(".notices")
    told.touch()
    if not pip(command, building_variables() | {notices.VARIABLE: str(told)}):
        return None
    print(*dict.fromkeys(told.read_text("utf-8").splitlines(keepends=True)), sep="", end="", file=sys.stderr)
    (path,) = folder.glob("*.whl")
    with zipfile.ZipFile(path) as archive:
        if not any(name.endswith(".so") for name in archive.namelist()):
            print(
                f"jitops: {source} built no extension. If it has one, its setup.py may want a variable or an"
                " option set first, or it may build when it is imported: see `jitops compat enable cpp_extension`",
                file=sys.stderr,
            )
    return path


def building_variables() -> dict[str, str]:
    search_path = os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")]))
    own = {"PYTHONPATH": search_path, "FORCE_CUDA": os.environ.get("FORCE_CUDA", "1")}
    return posing.toolkit_variables() | zig.setuptools_variables() | own


def pip(arguments: Sequence[str], variables: Mapping[str, str]) -> bool:
    command = [sys.executable, "-m", "pip", *arguments]
    return subprocess.run(command, env={**os.environ, **variables}, check=False).returncode == 0
