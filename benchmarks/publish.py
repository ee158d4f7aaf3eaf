"""Puts results into the manual: `python -m benchmarks.publish RESULTS.json ...`.

A result replaces the row of the same name, and the other rows stay. Later files override earlier ones.
"""

import argparse
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.chart import Dot, draw_chart
from benchmarks.report import Result, format_distribution

DOCS = Path(__file__).resolve().parents[1] / "docs"
OPENING = """# Performance tables

<!-- Written by `python -m benchmarks.publish`. Do not edit. -->

[Performance](performance.md) has the summary, the hardware and the method. A ratio is the peer's figure divided by
jitops'. The bar applies to the first peer. Where a row has several, the fastest of the others follows.
"""
HEADING = (
    "| Row | jitops | Peer | Ratio | Bar | Best other peer | Ratio to it | Times the floor |\n"
    "|---|--:|---|--:|---|---|--:|--:|\n"
)
OPERATORS, EDGES, SWEEP = "Operators", "Unusual shapes", "The sweep"
OVERHEADS, EXTENSIONS = "Calls, start-up, memory and models", "Extensions"


class Cells(NamedTuple):
    row: str
    ours: str
    peer: str
    ratio: str
    bar: str
    other_peer: str
    other_ratio: str
    over_floor: str

    @property
    def name(self) -> str:
        """Without the shape that a row of the sweep has in brackets."""
        return self.row.partition(" (")[0]


Tables = dict[str, dict[str, Cells]]


def section_of(result: Result) -> str:
    if "extension " in result.name:
        return EXTENSIONS
    if re.match(r"\w+/", result.name):
        return OPERATORS
    return {"edge": EDGES, "sweep": SWEEP}.get(result.name.split()[0], OVERHEADS)


def cells_of(result: Result) -> Cells:
    def amount(value: float) -> str:
        return f"{value:.{0 if value >= 100 else 1}f} {result.unit}"

    def against(peer: str, theirs: float | None) -> tuple[str, str]:
        return ("", "") if theirs is None else (f"{amount(theirs)}, {peer}", f"{theirs / result.ours:.2f}")

    name = re.sub(r"^(edge|sweep) | float32 contiguous| contiguous", "", result.name)
    bar = f"≤ {result.most:g} {result.unit}" if result.most is not None else f"{result.least_ratio:.3g}"
    other = min(result.other_peers, key=result.other_peers.__getitem__, default="")
    return Cells(
        f"{name} ({result.shape})" if result.shape else name,
        amount(result.ours),
        *against(result.peer, result.theirs),
        bar + (", **short**" if result.reaches_bar is False else ""),
        *against(other, result.other_peers.get(other)),
        f"{result.ours / result.floor:.1f}" if result.floor else "",
    )


def read_tables(page: str) -> Tables:
    tables: Tables = {title: {} for title in (OPERATORS, EDGES, SWEEP, OVERHEADS, EXTENSIONS)}
    for section in page.split("\n## ")[1:]:
        for line in section.partition(HEADING)[2].splitlines():
            cells = Cells(*(cell.strip() for cell in line.split("|")[1:-1]))
            tables[section.partition("\n")[0]][cells.name] = cells
    return tables


def format_tables(tables: Tables) -> str:
    page = OPENING
    for title, table in tables.items():
        if table:
            page += f"\n## {title}\n\n" + (_sweep_summary(list(table.values())) if title == SWEEP else "")
            page += HEADING + "".join(f"| {' | '.join(cells)} |\n" for cells in table.values())
    return page


def _sweep_summary(rows: list[Cells]) -> str:
    worst = sorted(rows, key=lambda cells: float(cells.ratio))[:5]
    listed = "".join(f"- {cells.ratio}: {cells.row}\n" for cells in worst)
    return f"{format_distribution([float(cells.ratio) for cells in rows])}\n\nThe worst five:\n\n{listed}\n"


def dot_of(cells: Cells) -> Dot:
    is_other_stronger = bool(cells.other_ratio) and float(cells.other_ratio) < float(cells.ratio)
    peer, ratio = (cells.other_peer, cells.other_ratio) if is_other_stronger else (cells.peer, cells.ratio)
    name = peer.partition(", ")[2].removesuffix("'s kernel").replace("generic", "our generic")
    # grid_sample_fixed_grid and its like differ from their operators only in which gradients they ask for.
    operator = cells.row.partition("/")[0].partition("_fixed")[0]
    return Dot(operator, cells.name.endswith("backward"), name, float(ratio))


def publish(results: Iterable[Result], docs: Path) -> None:
    page = docs / "performance-tables.md"
    tables = read_tables(page.read_text() if page.exists() else "")
    charted = dict(tables[OPERATORS])
    for result in results:
        cells = cells_of(result)
        tables[section_of(result)][cells.name] = cells
    # A new row goes beside the others of its operator.
    for title in (OPERATORS, EDGES):
        operators = [name.partition("/")[0] for name in tables[title]]
        places = {name: operators.index(operator) for name, operator in zip(tables[title], operators, strict=True)}
        tables[title] = {name: tables[title][name] for name in sorted(places, key=places.__getitem__)}
    page.write_text(format_tables(tables))
    if tables[OPERATORS] != charted:
        draw_chart([dot_of(cells) for cells in tables[OPERATORS].values()], docs / "speedups.svg")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.publish", description="Puts results into the manual.")
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="what a benchmark's --json wrote")
    results = []
    for file in parser.parse_args().files:
        for fields in json.loads(file.read_text()):
            # Without one of its peers, a row might look better than it is.
            if "error" in fields or fields.get("problems"):
                print(f"Left out, since it had an error: {fields['name']}")
            else:
                results.append(Result(**fields))
    publish(results, DOCS)


if __name__ == "__main__":
    main()
