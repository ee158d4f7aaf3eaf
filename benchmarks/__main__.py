import itertools
import re
import sys
from collections.abc import Callable

import torch

from benchmarks import command, endurance, overheads, stand_ins, startup, transformers_models
from benchmarks.extensions import rows as extensions
from benchmarks.report import Failure, Result
from benchmarks.rows import edge_rows, usual_rows


def attempt(name: str, measure: Callable[[str], Result]) -> Result | Failure:
    try:
        return measure(name)
    except Exception as error:
        return Failure.of(name, error)


def main() -> int:
    parser = command.new_parser("benchmarks", "Times jitops beside its peers.", warms_up=False)
    options, has_gpu = parser.parse_args(), torch.cuda.is_available()

    def is_chosen(name: str) -> bool:
        return re.search(options.pattern, name) is not None and (has_gpu or name.startswith("cpu"))

    rows = [row for row in usual_rows() + edge_rows() if is_chosen(row.name)]
    measurements = overheads.MEASUREMENTS | startup.first_calls()
    for module in (startup, stand_ins, transformers_models, endurance, extensions):
        measurements |= module.MEASUREMENTS
    # Only the operators' rows have candidates.
    others = [name for name in measurements if is_chosen(name) and not options.candidates]
    if not rows and not others:
        parser.error("no row matches" + ("" if has_gpu else ", and without a GPU only the cpu rows can run"))

    outcomes = itertools.chain(command.run_rows(rows, options), (attempt(name, measurements[name]) for name in others))
    return command.conclude(*command.report(outcomes, options.json))


if __name__ == "__main__":
    sys.exit(main())
