"""Install packages with pip, building their C++ and CUDA extensions with jitops."""

import argparse
import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jitops._build import notices, posing
from jitops._cli.pip_options import Request, Source

_STARTUP = Path(posing.__file__).with_name("startup")


class _Wheel(NamedTuple):
    source: Source
    path: Path

    def pinned(self) -> str:
        return "==".join(self.path.name.split("-")[:2])


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-e] SOURCE ... [pip's options]"
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a folder, an sdist, a git URL or a name on PyPI")
    parser.add_argument("-e", action="store_true", help="install the next SOURCE in editable mode")
    parser.set_defaults(run=_run, words=[])


def _run(options: argparse.Namespace) -> int:
    """Everything is built before anything is installed, so a failure leaves the environment as it was."""
    request = Request(options.words)
    _check_tools()
    with tempfile.TemporaryDirectory(prefix="jitops-install-") as name:
        folder = Path(name)
        wheels = [_build(source, folder / str(place), request) for place, source in enumerate(request.sources)]
        if request.wants_dependencies:
            _install_with_dependencies(wheels, folder, request)
        _install_over_any_earlier_build(wheels, request)
    return 0


def _check_tools() -> None:
    """Without build isolation, pip brings none of these."""
    missing = [name for name in ("pip", "setuptools", "torch") if importlib.util.find_spec(name) is None]
    if not importlib.metadata.entry_points(group="distutils.commands", name="bdist_wheel"):
        missing.append("wheel")  # part of setuptools since 70.1
    if missing:
        raise RuntimeError(f"building a package needs {' and '.join(missing)} in this environment; install that first")


def _build(source: Source, folder: Path, request: Request) -> _Wheel:
    # pip's cache may hold a wheel that nvcc built, and must not hand ours to a plain `pip install`.
    command = ["wheel", *request.for_building, "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    command += ["--no-binary=:all:", f"--wheel-dir={folder}", source.text]
    told = folder.with_suffix(".notices")
    told.touch()
    if not _pip(command, _building_variables() | {notices.VARIABLE: str(told)}):
        raise RuntimeError(f"could not build {source.text}, for the reason above; nothing was installed")
    print(told.read_text("utf-8"), end="", file=sys.stderr)
    (path,) = folder.glob("*.whl")
    with zipfile.ZipFile(path) as archive:
        if not any(name.endswith(".so") for name in archive.namelist()):
            print(
                f"jitops: {source.text} built no extension. If it has one, its setup.py may want a variable or an"
                " option set first, or it may build when it is imported: see `jitops compat enable cpp_extension`",
                file=sys.stderr,
            )
    return _Wheel(source, path)


def _install_with_dependencies(wheels: Sequence[_Wheel], folder: Path, request: Request) -> None:
    torch = importlib.metadata.version("torch")
    constraints = folder / "keep-torch.txt"
    constraints.write_text(f"torch=={torch}\n", "ascii")
    files = [f"{wheel.path}{wheel.source.extras()}" for wheel in wheels]
    if not _pip(["install", *request.for_dependencies, f"--constraint={constraints}", *files], {}):
        raise RuntimeError(
            f"could not install the dependencies, for the reason above. jitops keeps torch at {torch}; if the package"
            " asks for another, pass --no-deps, since what jitops builds runs under any"
        )


def _install_over_any_earlier_build(wheels: Sequence[_Wheel], request: Request) -> None:
    """pip skips a wheel whose version is installed. It also records a wheel's path, and these are about to go."""
    command = ["install", *request.for_installing, "--no-deps", "--force-reinstall", "--upgrade"]
    plain = [wheel for wheel in wheels if not wheel.source.is_editable]
    # The variable replaces any links that pip is configured with, where nvcc's build may lie. An option would add.
    links = {"PIP_FIND_LINKS": " ".join(wheel.path.parent.as_uri() for wheel in plain)}
    is_done = not plain or _pip([*command, "--no-index", *map(_Wheel.pinned, plain)], links)
    # Their modules are in jitops' cache by now.
    if editable := [f"--editable={wheel.source.text}" for wheel in wheels if wheel.source.is_editable]:
        is_done &= _pip([*command, *request.for_building, "--no-build-isolation", *editable], _building_variables())
    if not is_done:
        raise RuntimeError("pip could not install what was built, for the reason above")


def _building_variables() -> dict[str, str]:
    search_path = os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")]))
    return posing.toolkit_variables() | {"PYTHONPATH": search_path, "FORCE_CUDA": os.environ.get("FORCE_CUDA", "1")}


def _pip(arguments: Sequence[str], variables: dict[str, str]) -> bool:
    command = [sys.executable, "-m", "pip", *arguments]
    return subprocess.run(command, env=os.environ | variables, check=False).returncode == 0
