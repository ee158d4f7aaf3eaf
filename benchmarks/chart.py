"""Draws the speed-ups, with a dot for every row, so that the slowest shows as plainly as the fastest."""

from pathlib import Path
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.figure import Figure

TICKS = [0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]


class Dot(NamedTuple):
    operator: str
    is_backward: bool
    peer: str
    ratio: float


def draw_chart(dots: list[Dot], file: Path) -> None:
    operators = list(dict.fromkeys(dot.operator for dot in dots))
    figure = Figure(figsize=(9, 1 + len(operators) / 4), layout="constrained")
    axes = figure.subplots()
    for is_backward, label, colour in ((False, "forward", "#1f6fb2"), (True, "backward", "#e07b28")):
        own = [dot for dot in dots if dot.is_backward == is_backward]
        places = [operators.index(dot.operator) + (0.14 if is_backward else -0.14) for dot in own]
        axes.scatter([dot.ratio for dot in own], places, s=26, color=colour, label=label, zorder=3)
    peers = {name: dict.fromkeys(dot.peer for dot in dots if dot.operator == name) for name in operators}
    axes.set_yticks(range(len(operators)), [f"{name} ({', '.join(peers[name])})" for name in operators])
    axes.invert_yaxis()
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set_xlabel("Times as fast as the strongest peer on an H100; a dot for each row")
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "jitops"}):
        figure.savefig(file, metadata={"Date": None, "Creator": None})
