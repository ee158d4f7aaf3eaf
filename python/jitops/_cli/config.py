"""Show what a C or C++ build needs to use this installation."""

import argparse
from pathlib import Path

from jitops import _native


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=run)
    parser.add_argument(
        "--cmake-dir", action="store_true", required=True, help="print the value of jitops_DIR for find_package(jitops)"
    )


def run(_options: argparse.Namespace) -> int:
    # Beside the binding, which an editable install keeps apart from the Python sources.
    print(Path(_native.__file__).resolve().parent / "lib" / "cmake" / "jitops")
    return 0
