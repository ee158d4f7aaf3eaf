"""What `python -m benchmarks` and `python -m benchmarks.sweep` share: their options, and how they run and report."""

import argparse
import dataclasses
import json
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import torch

from benchmarks import workers
from benchmarks.report import HEADING, Failure, Result, format_outcome
from benchmarks.rows import Row


def new_parser(module: str, description: str, warms_up: bool) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    parser.add_argument("pattern", nargs="?", default="", help="run only rows that match this regular expression")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here, after each row")
    parser.add_argument("--candidates", action="store_true", help="also time every kernel that could serve each row")
    parser.add_argument("--slow-peers", action="store_true", help="also run the peers that take minutes to compile")
    parser.add_argument(
        "--warm-up",
        action=argparse.BooleanOptionalAction,
        help="first compile the kernels on all cores" + ("" if warms_up else " (the default only with --slow-peers)"),
        default=warms_up or None,
    )
    return parser


def run_rows(rows: Sequence[Row], options: argparse.Namespace) -> Iterator[Result | Failure]:
    if rows and (options.slow_peers if options.warm_up is None else options.warm_up):
        start = time.monotonic()
        workers.warm_up(rows, options.slow_peers)
        print(f"The warm-up took {time.monotonic() - start:.0f} s.", flush=True)
    yield from workers.measure_each(rows, options.slow_peers, options.candidates)


def report(outcomes: Iterable[Result | Failure], file: Path | None) -> tuple[list[Result], list[str]]:
    """Prints and saves each outcome as it comes. Returns the results, and the names of the rows that had an error."""
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "No GPU"
    print(f"{device}, torch {torch.__version__}, {torch.get_num_threads()} CPU threads\n{HEADING}", flush=True)
    seen = []
    for outcome in outcomes:
        seen.append(outcome)
        print(format_outcome(outcome), flush=True)
        if file:
            file.write_text(json.dumps([dataclasses.asdict(each) for each in seen], indent=1))
    failed = [each.name for each in seen if isinstance(each, Failure) or each.problems]
    return [each for each in seen if isinstance(each, Result)], failed


def conclude(results: list[Result], failed: list[str]) -> int:
    """Returns the exit status."""
    short = sum(result.reaches_bar is False for result in results)
    print(f"{short} of {len(results)} rows are short of their bars.")
    if failed:
        print("These had errors:", *failed, sep="\n  ")
    return 1 if short or failed else 0
