"""Let jitops stand in for missing or broken extensions, in every process of this Python environment."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jitops.compat import _environment, _table

_STATES = {None: "off", False: "stands in if missing or broken", True: "replaces even a working extension"}
_TRANSFORMERS_STATES = {None: "off", False: "does nothing without --replace", True: "replaces deformable attention"}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    parsers = {}
    for name, action in (("enable", _enable), ("disable", _disable), ("status", _status)):
        parsers[name] = actions.add_parser(name, help=action.__doc__, description=action.__doc__)
        parsers[name].set_defaults(run=partial(_run, action))
    parsers["enable"].add_argument(
        "names",
        nargs="*",
        metavar="NAME",
        help=f"{', '.join(_table.STAND_INS)}; default: all but cpp_extension and transformers",
    )
    parsers["enable"].add_argument("--replace", action="store_true", help="also take over from extensions that work")


def _run(action: Callable[[Path, argparse.Namespace], None], options: argparse.Namespace) -> int:
    path = _environment.file()
    try:
        action(path, options)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise RuntimeError(
            f"cannot use {path}: {error.strerror}; run this as the environment's owner, or in a virtual environment,"
            " or call jitops.compat.install() in your program"
        ) from None
    return 0


def _enable(path: Path, options: argparse.Namespace) -> None:
    """Turn stand-ins on. Those not named stay as they are."""
    chosen = dict.fromkeys(_table.checked(options.names), options.replace)
    _environment.write(path, _environment.read(path) | chosen)
    _status(path, options)


def _disable(path: Path, options: argparse.Namespace) -> None:
    """Turn all stand-ins off."""
    if path.exists():
        path.unlink()
    _status(path, options)


def _status(path: Path, _options: argparse.Namespace) -> None:
    """Say which stand-ins are on."""
    enabled = _environment.read(path)
    if not enabled:
        print("No stand-in is enabled.")
        return
    for name in _table.STAND_INS:
        print(f"{name:<31}{(_TRANSFORMERS_STATES if name == 'transformers' else _STATES)[enabled.get(name)]}")
    print(f"\nThis holds for every Python process that starts from now on, through {path}")
