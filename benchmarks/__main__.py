import argparse
import dataclasses
import json
import re
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

from benchmarks import endurance, overheads, rows, stand_ins, startup, transformers_models
from benchmarks.contest import all_contests
from benchmarks.extensions import rows as extensions
from benchmarks.report import HEADING, Result, format_row


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Times jitops beside its peers.")
    parser.add_argument(
        "pattern", nargs="?", default="", help="run only rows whose names match this regular expression"
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--candidates", action="store_true", help="time every kernel that could serve each row")
    options = parser.parse_args()

    contests = all_contests()
    operator_rows = {rows.name_of(row): row for row in rows.read_rows() + rows.edge_rows(contests)}
    jobs: dict[str, Callable[[], Result]] = {
        name: partial(rows.measure, row, contests[rows.operator_of(row)]) for name, row in operator_rows.items()
    }
    others = overheads.MEASUREMENTS | startup.first_calls()
    for module in (startup, stand_ins, transformers_models, endurance, extensions):
        others |= module.MEASUREMENTS
    jobs |= {name: partial(measure, name) for name, measure in others.items()}
    has_gpu = torch.cuda.is_available()
    chosen = [name for name in jobs if re.search(options.pattern, name) and (has_gpu or name.startswith("cpu"))]
    if not chosen:
        parser.error("no row matches" + ("" if has_gpu else ", and without a GPU only the cpu rows can run"))

    if options.candidates:
        for row in [operator_rows[name] for name in chosen if name in operator_rows]:
            for line in rows.time_candidates(row, contests[rows.operator_of(row)]):
                print(line, flush=True)
        return 0

    device = torch.cuda.get_device_name() if has_gpu else "No GPU"
    print(f"{device}, torch {torch.__version__}, {torch.get_num_threads()} CPU threads\n{HEADING}")
    results = []
    for name in chosen:
        results.append(jobs[name]())
        print(format_row(results[-1]), flush=True)
    if options.json:
        options.json.write_text(json.dumps([dataclasses.asdict(result) for result in results], indent=1))

    short = sum(result.reaches_bar is False for result in results)
    print(f"{short} of {len(results)} rows are short of their bars.")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
