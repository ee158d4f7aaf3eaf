"""The benchmark's results, and the table that shows them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    name: str
    ours: float
    unit: str = "µs"
    peer: str = ""
    theirs: float | None = None
    floor: float | None = None
    least_ratio: float | None = None  # a bar is either this...
    most: float | None = None  # ...or this

    @property
    def ratio(self) -> float | None:
        return None if self.theirs is None else self.theirs / self.ours

    @property
    def reaches_bar(self) -> bool | None:
        if self.most is not None:
            return self.ours <= self.most
        return None if self.ratio is None or self.least_ratio is None else self.ratio >= self.least_ratio


HEADING = f"{'':<58}{'jitops':>9}{'':<5}{'peer':>9} {'':<22}{'ratio':>7}{'bar':>8}{'':<7}{'floor':>6}{'x floor':>8}"


def format_row(result: Result) -> str:
    def cell(value: float | None, width: int, digits: int) -> str:
        return " " * width if value is None else f"{value:>{width}.{digits}f}"

    bar = (
        f"<= {result.most:g}" if result.most is not None else f"{result.least_ratio:.3g}" if result.least_ratio else ""
    )
    verdict = {True: "ok", False: "SHORT", None: ""}[result.reaches_bar]
    over_floor = result.ours / result.floor if result.floor else None
    return (
        f"{result.name:<58}{result.ours:>9.1f} {result.unit:<4}{cell(result.theirs, 9, 1)} {result.peer:<22}"
        f"{cell(result.ratio, 7, 2)}{bar:>8} {verdict:<6}{cell(result.floor, 6, 0)}{cell(over_floor, 8, 2)}"
    ).rstrip()
