"""Puts results into the manual: `python -m benchmarks.publish RESULTS.json ...`. Later files override earlier ones."""

import json
import re
import sys
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from benchmarks.report import Result

DOCS = Path(__file__).resolve().parents[1] / "docs"
HEADING = "| Row | jitops | Peer | Ratio | Bar | Times the floor |\n|---|--:|---|--:|---|--:|\n"


def section_of(result: Result) -> str:
    if "extension " in result.name:
        return "extensions"
    if result.name.startswith("edge "):
        return "edges"
    return "operators" if re.match(r"\w+/", result.name) else "overheads"


def table_row(result: Result) -> str:
    def amount(value: float) -> str:
        return f"{value:.{0 if value >= 100 else 1}f} {result.unit}"

    bar = f"≤ {result.most:g} {result.unit}" if result.most is not None else f"{result.least_ratio:.3g}"
    cells = [
        result.name.removeprefix("edge ").replace(" float32 contiguous", "").replace(" contiguous", ""),
        amount(result.ours),
        "" if result.theirs is None else f"{amount(result.theirs)}, {result.peer}",
        "" if result.ratio is None else f"{result.ratio:.2f}",
        bar + (", **short**" if result.reaches_bar is False else ""),
        f"{result.ours / result.floor:.1f}" if result.floor else "",
    ]
    return f"| {' | '.join(cells)} |\n"


def draw_chart(results: list[Result]) -> None:
    """A dot for every row, so that the slowest shows as plainly as the fastest."""
    operators: dict[str, list[Result]] = {}
    for result in results:
        operators.setdefault(result.name.split("/")[0], []).append(result)
    figure = Figure(figsize=(8, 1 + len(operators) / 4), layout="constrained")
    axes = figure.subplots()
    for backward, label, colour in ((False, "forward", "#1f6fb2"), (True, "backward", "#e07b28")):
        dots = [
            (row.ratio or 0, place + (0.14 if backward else -0.14))
            for place, rows in enumerate(operators.values())
            for row in rows
            if row.name.endswith("backward") == backward
        ]
        axes.scatter(
            [ratio for ratio, _ in dots], [place for _, place in dots], s=26, color=colour, label=label, zorder=3
        )
    axes.set_yticks(range(len(operators)), [f"{name} ({rows[0].peer.split()[0]})" for name, rows in operators.items()])
    axes.invert_yaxis()
    axes.set_xscale("log")
    ticks = [1, 2, 5, 10, 20, 50, 100, 200]
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.set_xlabel("Times as fast as the peer on an H100; one dot for each workload")
    axes.axvline(1, color="black", linewidth=1)
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="upper right")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "jitops"}):
        figure.savefig(DOCS / "speedups.svg", metadata={"Date": None, "Creator": None})


def main(files: list[str]) -> None:
    results = {fields["name"]: Result(**fields) for file in files for fields in json.loads(Path(file).read_text())}
    page = (DOCS / "performance.md").read_text()
    for section in dict.fromkeys(map(section_of, results.values())):
        chosen = [result for result in results.values() if section_of(result) == section]
        before, rest = page.split(f"<!-- {section} -->\n")
        page = f"{before}<!-- {section} -->\n{HEADING}{''.join(map(table_row, chosen))}" + re.sub(
            r"\A(\|.*\n)*", "", rest
        )
        if section == "operators":
            draw_chart(chosen)
    (DOCS / "performance.md").write_text(page)


if __name__ == "__main__":
    main(sys.argv[1:])
