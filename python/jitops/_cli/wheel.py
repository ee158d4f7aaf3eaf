"""Build a package into one wheel for every torch, Python and GPU."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from jitops import _native
from jitops._build import portable
from jitops._cli import source_builds
from jitops._cli.pip_options import WheelRequest


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s SOURCE [-w DIR] [pip's options]"
    parser.add_argument("source", metavar="SOURCE", help="a folder, an sdist, a git URL or a name on PyPI")
    parser.add_argument("-w", "--wheel-dir", metavar="DIR", help="where to put the wheel (default: this folder)")
    parser.set_defaults(run=_run, words=[])


def _run(options: argparse.Namespace) -> int:
    from jitops._cli import repacking  # pyelftools is slow to import

    request = WheelRequest(options.words)
    try:
        request.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=request.folder).close()  # before the build, which may be long
    except OSError as error:
        raise RuntimeError(f"cannot write to {request.folder}: {error.strerror}") from None
    _choose_portable_build()
    source_builds.prepare_tools()
    with tempfile.TemporaryDirectory(prefix="jitops-wheel-") as name:
        for place, source in enumerate(request.sources):
            built = source_builds.build(source.text, Path(name, str(place)), request.for_building)
            if built is None:
                raise RuntimeError(f"could not build {source.text}, for the reason above")
            wheel, limits = repacking.repack(built, request.folder)
            for limit in limits:
                print(f"jitops: {limit}", file=sys.stderr)
            print(wheel)
    return 0


def _choose_portable_build() -> None:
    os.environ[portable.VARIABLE] = "1"
    if not os.environ.get("CXX", "").strip() and _native.report("zig")["is_installed"]:
        os.environ["CXX"] = "ziglang"
