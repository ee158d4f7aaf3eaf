"""Run a Python program that uses CUDA, with no GPU: CPU tensors pose as CUDA ones, and kernels are emulated."""

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

_STARTUP = Path(__file__).parents[1] / "_emulate" / "startup"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s (SCRIPT | -m MODULE) [ARG ...]"
    parser.add_argument("-m", dest="is_module", action="store_true", help="run a module, as `python -m` does")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="ARG", help="the program, then its arguments")
    parser.set_defaults(run=lambda options: _run(parser, options))


def _run(parser: argparse.ArgumentParser, options: argparse.Namespace) -> NoReturn:
    """Becomes Python itself, so that arguments, paths, tracebacks, signals and the exit status are Python's own."""
    command = options.command[1:] if options.command[:1] == ["--"] else options.command
    if not command:
        parser.error("name a script, or a module after -m")
    variables = {
        # Child processes inherit this, and so are emulated too.
        "PYTHONPATH": os.pathsep.join(filter(None, [str(_STARTUP), os.environ.get("PYTHONPATH")])),
        # A real GPU's memory must never reach an emulated kernel.
        "CUDA_VISIBLE_DEVICES": "",
        # torch.compile would write Triton kernels for the posing tensors.
        "TORCHDYNAMO_DISABLE": "1",
    }
    os.execve(sys.executable, [sys.executable, "-m" if options.is_module else "--", *command], os.environ | variables)
