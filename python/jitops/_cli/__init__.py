"""The `jitops` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

import jitops
from jitops._cli import cache, compat, config, doctor, emulate, install, prebuild, wheel


class _Parser(argparse.ArgumentParser):
    """Takes no abbreviated flags, which any new flag could make ambiguous. Its subcommands are of this class too."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """A command that hands on another program's options gets its words as they are, in their order."""
        if self.get_default("words") is not None and args and not {"-h", "--help"} & set(args):
            return argparse.Namespace(run=self.get_default("run"), words=args), []
        return super().parse_known_args(args, namespace)


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="jitops", description="GPU operators that compile on first use.")
    parser.add_argument("--version", action="version", version=f"jitops {jitops.__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (install, wheel, emulate, prebuild, cache, doctor, compat, config):
        name = command.__name__.rpartition(".")[2]
        command.configure(commands.add_parser(name, help=command.__doc__, description=command.__doc__))
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    try:
        status: int = options.run(options)
        sys.stdout.flush()
    except (ValueError, RuntimeError) as error:
        print(f"jitops: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python must not try to flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status
