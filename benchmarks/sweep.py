"""Times shapes that no kernel was tuned for, drawn from the ranges that models use: `python -m benchmarks.sweep`."""

import itertools
import re
import sys
from functools import partial
from random import Random

import torch

from benchmarks import command
from benchmarks.contest import sweep_draws
from benchmarks.inputs import made_on_gpu
from benchmarks.report import Result, format_distribution
from benchmarks.rows import Row, contest_of

LEAST_RATIO = 0.9
SHAPES_PER_RANGE = 6


def sweep_rows(seed: int = 0, count: int = SHAPES_PER_RANGE) -> list[Row]:
    """Each range has a generator of its own, so a change to one leaves the others' shapes as they were."""
    rows = []
    for name, draw in sweep_draws().items():
        random, contest = Random(f"{seed} {name}"), contest_of(name)
        forms = list(itertools.product(contest.passes, ["float32", "float16"] if contest.features else ["float32"]))
        random.shuffle(forms)
        for index, (kind, dtype) in zip(range(count), itertools.cycle(forms)):
            workload = draw(random)
            shape = ", ".join(f"{key}={getattr(value, '__name__', value)}" for key, value in workload.keywords.items())
            make = partial(made_on_gpu, workload)
            rows.append(Row(f"{name}.{index}", make, kind, dtype, group="sweep", least_ratio=LEAST_RATIO, shape=shape))
    return rows


def summary(results: list[Result]) -> str:
    ratios = {result.name: result.ratio for result in results if result.ratio}
    lines = [format_distribution(list(ratios.values())), "The worst five:"]
    for result in sorted(results, key=lambda each: ratios[each.name])[:5]:
        lines.append(f"{ratios[result.name]:8.2f}  {result.name}, against {result.peer} ({result.shape})")
    return "\n".join(lines)


def main() -> int:
    parser = command.new_parser("benchmarks.sweep", "Times random shapes beside their best peers.", warms_up=True)
    parser.add_argument("--seed", type=int, default=0, help="another seed draws other shapes")
    parser.add_argument("--count", type=int, default=SHAPES_PER_RANGE, help="how many shapes to draw from each range")
    options = parser.parse_args()
    rows = [row for row in sweep_rows(options.seed, options.count) if re.search(options.pattern, row.name)]
    if not rows:
        parser.error("no row matches")
    if not torch.cuda.is_available():
        parser.error("the sweep needs a GPU")

    results, failed = command.report(command.run_rows(rows, options), options.json)
    if results:
        print(summary(results))
    return command.conclude(results, failed)


if __name__ == "__main__":
    sys.exit(main())
