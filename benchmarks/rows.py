"""The operators' rows: those of operators/*.csv, and those of the edges."""

import csv
from dataclasses import dataclass
from pathlib import Path

from benchmarks.contest import Contest, all_contests, edge_workloads, usual_workloads
from benchmarks.inputs import Workload

GENERIC = "generic kernel"  # jitops' own, the peer of an operator that has no other


@dataclass(frozen=True)
class Row:
    workload: str  # "operator/name"
    make: Workload
    kind: str  # forward, backward or wall
    dtype: str = "float32"
    layout: str = "contiguous"
    group: str = ""  # "edge" or "sweep", if it is not from a .csv file
    peer: str = ""  # the one that the bar was set against; if none is named, the strongest
    least_ratio: float = 1
    # These two hold only on an H100.
    most_us: float | None = None
    floor_us: float | None = None
    shape: str = ""  # what was drawn, if the name does not tell

    @property
    def name(self) -> str:
        return f"{self.group} {self.workload} {self.dtype} {self.layout} {self.kind}".lstrip()

    @property
    def contest(self) -> Contest:
        return contest_of(self.workload)


def contest_of(workload: str) -> Contest:
    return all_contests()[workload.split("/")[0]]


def usual_rows() -> list[Row]:
    paths = sorted(Path(__file__).parent.glob("operators/*.csv"))
    return [
        Row(
            cells["workload"],
            usual_workloads()[cells["workload"]],
            cells["pass"],
            cells["dtype"],
            cells["layout"],
            peer=cells["peer"],
            least_ratio=float(cells["bar"]),
            most_us=float(cells["most_us"]) if cells.get("most_us") else None,
            floor_us=float(cells["floor_us"]) if cells["floor_us"] else None,
        )
        for path in paths
        for cells in csv.DictReader(path.read_text().splitlines())
    ]


def edge_rows() -> list[Row]:
    """Each unusual workload must be as fast as its peer, within noise."""
    return [
        Row(name, make, kind, group="edge", peer=next(iter(contest_of(name).peers), GENERIC), least_ratio=0.95)
        for name, make in edge_workloads().items()
        for kind in contest_of(name).passes
    ]
