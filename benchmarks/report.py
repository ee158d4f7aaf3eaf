"""The benchmark's results, and the table that shows them."""

import bisect
import itertools
import statistics
import textwrap
import traceback
from dataclasses import dataclass, field
from typing import TypedDict


class Candidate(TypedDict):
    name: str
    time: float
    is_chosen: bool


@dataclass(frozen=True)
class Result:
    name: str
    ours: float
    unit: str = "µs"
    peer: str = ""
    theirs: float | None = None
    floor: float | None = None
    least_ratio: float | None = None  # a bar is either this...
    most: float | None = None  # ...or this, which comes first
    other_peers: dict[str, float] = field(default_factory=dict)
    shape: str = ""
    candidates: list[Candidate] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # peers and candidates that failed

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def reaches_bar(self) -> bool | None:
        if self.most is not None:
            return self.ours <= self.most
        return None if self.ratio is None or self.least_ratio is None else self.ratio >= self.least_ratio


@dataclass(frozen=True)
class Failure:
    name: str
    error: str
    shape: str = ""

    @classmethod
    def of(cls, name: str, error: Exception, shape: str = "") -> "Failure":
        """A failed check says all in its message. Anything else comes with its traceback."""
        text = str(error) if isinstance(error, AssertionError) else "".join(traceback.format_exception(error))
        return cls(name, text.strip(), shape)


HEADING = f"{'':<72}{'jitops':>9}{'':<5}{'peer':>9} {'':<22}{'ratio':>7}{'bar':>8}{'':<7}{'floor':>6}{'x floor':>8}"


def format_distribution(ratios: list[float]) -> str:
    ordered, bounds = sorted(ratios), [0.9, 1, 1.5, 3, 10]
    below = [0, *(bisect.bisect_left(ordered, bound) for bound in bounds), len(ordered)]
    spans = [
        f"below {bounds[0]}",
        *(f"{low} to {high}" for low, high in itertools.pairwise(bounds)),
        f"{bounds[-1]} or more",
    ]
    counts = [f"{span}: {last - first}" for span, (first, last) in zip(spans, itertools.pairwise(below), strict=True)]
    median, mean = statistics.median(ordered), statistics.geometric_mean(ordered)
    return (
        f"Over {len(ordered)} shapes, the ratio to the best peer runs from {ordered[0]:.2f} to {ordered[-1]:.1f}. "
        f"Its median is {median:.2f}, and its geometric mean {mean:.2f}.\n"
        f"Shapes by ratio: {'; '.join(counts)}."
    )


def format_outcome(outcome: Result | Failure) -> str:
    """A line, and beneath it whatever else there is to say."""
    if isinstance(outcome, Failure):
        line, notes = f"{outcome.name:<72}FAILED", [outcome.error]
    else:
        line = _format_row(outcome)
        notes = [
            f"{name}: {time:.1f} µs, ratio {time / outcome.ours:.2f}" for name, time in outcome.other_peers.items()
        ]
        notes += [
            f"{each['name']:<48}{each['time']:>9.1f} µs{'  chosen' * each['is_chosen']}" for each in outcome.candidates
        ]
        notes += [f"FAILED {problem}" for problem in outcome.problems]
    return "\n".join([line, *(textwrap.indent(note, "    ") for note in [outcome.shape, *notes] if note)])


def _format_row(result: Result) -> str:
    def cell(value: float | None, width: int, digits: int) -> str:
        return " " * width if value is None else f"{value:>{width}.{digits}f}"

    bar = (
        f"<= {result.most:g}" if result.most is not None else f"{result.least_ratio:.3g}" if result.least_ratio else ""
    )
    verdict = {True: "ok", False: "SHORT", None: ""}[result.reaches_bar]
    over_floor = result.ours / result.floor if result.floor else None
    return (
        f"{result.name:<72}{result.ours:>9.1f} {result.unit:<4}{cell(result.theirs, 9, 1)} {result.peer:<22}"
        f"{cell(result.ratio, 7, 2)}{bar:>8} {verdict:<6}{cell(result.floor, 6, 0)}{cell(over_floor, 8, 2)}"
    ).rstrip()
