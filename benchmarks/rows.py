"""The rows of operators/*.csv and of the edges: each is checked against its peer, and then timed beside it."""

import csv
import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from benchmarks.candidates import each_candidate
from benchmarks.contest import Contest, Implementation, arguments_of, edge_workloads
from benchmarks.inputs import Arguments
from benchmarks.report import Result
from benchmarks.timing import gpu_time, wall_time
from jitops import _native

Row = dict[str, str]
Work = Callable[[], tuple[torch.Tensor, ...]]

GENERIC = "generic kernel"  # jitops' own, the peer of an operator that has no other
# Relative to the result's norm. Rounding to float16 alone gives 2e-4.
TOLERANCES = {torch.float32: 5e-5, torch.float16: 1e-3}


def read_rows() -> list[Row]:
    paths = sorted(Path(__file__).parent.glob("operators/*.csv"))
    return [row for path in paths for row in csv.DictReader(path.read_text().splitlines())]


def edge_rows(contests: dict[str, Contest]) -> list[Row]:
    """Each unusual workload must be as fast as its peer, within noise."""
    rows = []
    for name in edge_workloads():
        row = {"workload": name, "dtype": "float32", "layout": "contiguous", "floor_us": "", "bar": "0.95"}
        contest = contests[operator_of(row)]
        passes = ["wall"] if "nms" in name else ["forward", "backward"] if contest.differentiable else ["forward"]
        rows += [row | {"pass": kind, "peer": next(iter(contest.peers), GENERIC)} for kind in passes]
    return rows


def is_edge(row: Row) -> bool:
    return row["workload"] in edge_workloads()


def name_of(row: Row) -> str:
    return "edge " * is_edge(row) + " ".join(row[column] for column in ("workload", "dtype", "layout", "pass"))


def operator_of(row: Row) -> str:
    return row["workload"].split("/")[0]


def measure(row: Row, contest: Contest) -> Result:
    ours = checked_work(row, contest)
    clock: Callable[..., float] = wall_time if row["pass"] == "wall" else gpu_time
    on_h100 = "H100" in torch.cuda.get_device_name()
    theirs: float | None
    if peer := contest.peers.get(row["peer"]):
        arguments = peer.prepare(_cast(_arguments(row, contest), peer.also_casts, getattr(torch, row["dtype"])))
        source, theirs = row["peer"], clock(_work(peer.run, arguments, row, contest), hurry=is_edge(row))
    elif row["peer"] == GENERIC:
        with _generic_kernels():
            source, theirs = GENERIC, clock(ours, hurry=True)
    else:
        source, theirs = (f"{row['peer']} (recorded)", float(row["peer_us"])) if on_h100 else ("", None)
    floor = float(row["floor_us"]) if row["floor_us"] and on_h100 else None
    return Result(name_of(row), clock(ours), peer=source, theirs=theirs, floor=floor, least_ratio=float(row["bar"]))


def time_candidates(row: Row, contest: Contest) -> Iterator[str]:
    """A line for each way in which jitops could run the row, once that way has given the right answer."""
    for candidate, is_chosen in each_candidate(checked_work(row, contest)):
        microseconds = gpu_time(checked_work(row, contest), hurry=True)
        yield f"{name_of(row):<66}{candidate:<42}{microseconds:>10.1f} µs{'  chosen' * is_chosen}"


def checked_work(row: Row, contest: Contest) -> Work:
    """jitops' side of a row, once it has given the right answer."""
    arguments = _arguments(row, contest)
    options = {"channels_last": True} if row["layout"] == "channels_last" else {}
    ours = _work(contest.ours, arguments | options, row, contest)

    # In float32, since the peers round coordinates to float16 and would be the ones in error.
    exact = _cast(arguments, contest.features, torch.float32)
    if peer := contest.reference or next(iter(contest.peers.values()), None):
        expected = _work(peer, exact, row, contest)()
    else:
        with _generic_kernels():
            expected = _work(contest.ours, exact, row, contest)()
    for got, want in zip(ours(), expected, strict=True):
        if got.is_floating_point():
            # A level of a pyramid that has no rois has a gradient of zero.
            error = float((got.float() - want).norm() / want.norm().clamp(min=1e-30))
            agrees = error <= TOLERANCES[got.dtype]
        else:
            error, agrees = float("nan"), torch.equal(contest.comparable(got), contest.comparable(want))
        if not agrees:
            raise AssertionError(f"{name_of(row)}: jitops' result differs, with relative error {error:.1e}")
    return ours


@functools.lru_cache(maxsize=1)
def _workload(name: str) -> Arguments:
    return arguments_of(name, "cuda")


def _arguments(row: Row, contest: Contest) -> Arguments:
    layout = torch.channels_last if row["layout"] == "channels_last" else torch.preserve_format
    return _cast(_workload(row["workload"]), contest.features, getattr(torch, row["dtype"]), layout)


def _cast(
    arguments: Arguments,
    names: tuple[str, ...],
    dtype: torch.dtype,
    layout: torch.memory_format = torch.preserve_format,
) -> Arguments:
    return _mapped(arguments, names, lambda tensor: tensor.to(dtype, memory_format=layout))


def _mapped(arguments: Arguments, names: tuple[str, ...], change: Callable[[torch.Tensor], torch.Tensor]) -> Arguments:
    def changed(value: Any) -> Any:
        return [change(item) for item in value] if isinstance(value, list) else change(value)

    return arguments | {name: changed(arguments[name]) for name in names}


def _work(function: Implementation, arguments: Arguments, row: Row, contest: Contest) -> Work:
    if row["pass"] != "backward":
        return lambda: (function(**arguments),)
    leaves = []

    def as_leaf(tensor: torch.Tensor) -> torch.Tensor:
        leaves.append(tensor.detach().requires_grad_())
        return leaves[-1]

    output = function(**_mapped(arguments, contest.differentiable, as_leaf))
    # The same values for every implementation, each in its own output's layout.
    values = torch.randn(output.shape, device="cuda", generator=torch.Generator("cuda").manual_seed(1))
    grad = torch.empty_like(output).copy_(values.to(getattr(torch, row["dtype"])))
    return lambda: torch.autograd.grad(output, leaves, grad, retain_graph=True)


@contextmanager
def _generic_kernels() -> Iterator[None]:
    _native.set_extra_flags(_native.GENERIC_ONLY)
    try:
        yield
    finally:
        _native.set_extra_flags(0)
