"""Install packages with pip, building their C++ and CUDA extensions with jitops."""

import argparse
import importlib.metadata
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jitops._cli import source_builds
from jitops._cli.pip_options import Request, Source
from jitops._cli.source_builds import building_variables, pip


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
    source_builds.prepare_tools()
    with tempfile.TemporaryDirectory(prefix="jitops-install-") as name:
        folder = Path(name)
        wheels = [_build(source, folder / str(place), request) for place, source in enumerate(request.sources)]
        if request.wants_dependencies:
            _install_with_dependencies(wheels, folder, request)
        _install_over_any_earlier_build(wheels, request)
    return 0


def _build(source: Source, folder: Path, request: Request) -> _Wheel:
    path = source_builds.build(source.text, folder, request.for_building)
    if path is None:
        raise RuntimeError(f"could not build {source.text}, for the reason above; nothing was installed")
    return _Wheel(source, path)


def _install_with_dependencies(wheels: Sequence[_Wheel], folder: Path, request: Request) -> None:
    torch = importlib.metadata.version("torch")
    constraints = folder / "keep-torch.txt"
    constraints.write_text(f"torch=={torch}\n", "ascii")
    files = [f"{wheel.path}{wheel.source.extras()}" for wheel in wheels]
    if not pip(["install", *request.for_dependencies, f"--constraint={constraints}", *files], {}):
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
    is_done = not plain or pip([*command, "--no-index", *map(_Wheel.pinned, plain)], links)
    # Their modules are in jitops' cache by now.
    if editable := [f"--editable={wheel.source.text}" for wheel in wheels if wheel.source.is_editable]:
        is_done &= pip([*command, *request.for_building, "--no-build-isolation", *editable], building_variables())
    if not is_done:
        raise RuntimeError("pip could not install what was built, for the reason above")
