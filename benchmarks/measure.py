"""What a worker process does with a row: warms it up, times it beside its peers, or times each of our candidates."""

import traceback
from collections.abc import Callable

import torch

from benchmarks.candidates import each_candidate
from benchmarks.contest import Peer
from benchmarks.inputs import Arguments, on_device
from benchmarks.report import Candidate, Result
from benchmarks.rows import GENERIC, Row
from benchmarks.timing import gpu_time, wall_time
from benchmarks.work import Trial, generic_kernels

# Neighbouring rows often share a workload, so the latest is kept.
_latest: dict[str, Arguments] = {}


def peers_of(row: Row, slow_peers: bool) -> dict[str, Peer]:
    """A peer that is slow to start runs only if the row names it, or with `slow_peers`."""
    peers = row.contest.peers.items()
    return {name: peer for name, peer in peers if name == row.peer or slow_peers or not peer.is_slow_to_start}


def measure(row: Row, slow_peers: bool, candidates: bool) -> Result:
    trial, clock = _trial(row), _clock(row)
    ours = trial.ours()
    trial.check_ours(ours)
    times, problems = _time_peers(trial, slow_peers)
    peer = row.peer or min(times, key=times.__getitem__, default="")
    if peer not in times:
        raise RuntimeError("; ".join(problems) or "no peer takes these arguments")
    on_h100 = "H100" in torch.cuda.get_device_name()
    return Result(
        row.name,
        clock(ours),
        peer=peer,
        theirs=times.pop(peer),
        floor=row.floor_us if on_h100 else None,
        least_ratio=row.least_ratio,
        most=row.most_us if on_h100 else None,
        other_peers=times,
        shape=row.shape,
        candidates=_time_candidates(trial, problems) if candidates else [],
        problems=problems,
    )


def warm_up(row: Row, peer: str | None, part: int) -> None:
    """Runs our side of a row or else a peer's, so that its kernels are compiled and cached on disk."""
    trial = _trial(row)
    if peer is None:
        trial.check_ours(trial.ours())
    elif (theirs := row.contest.peers[peer]).serves(trial.arguments):
        if theirs.tilings:
            theirs.tilings[part]()
        trial.theirs(theirs)()
    torch.cuda.synchronize()
    # Many processes share the GPU's memory.
    del trial
    _latest.clear()
    torch.cuda.empty_cache()


def _trial(row: Row) -> Trial:
    if row.workload not in _latest:
        _latest.clear()
        _latest[row.workload] = on_device(row.make, "cuda")
    return Trial(row, _latest[row.workload])


def _clock(row: Row) -> Callable[..., float]:
    return wall_time if row.kind == "wall" else gpu_time


def _time_peers(trial: Trial, slow_peers: bool) -> tuple[dict[str, float], list[str]]:
    """The time of each peer that takes the row's arguments, and what went wrong with any of them."""
    row, clock = trial.row, _clock(trial.row)
    if not row.contest.peers:
        with generic_kernels():
            return {GENERIC: clock(trial.ours(), hurry=True)}, []
    times, problems = {}, []
    for name, peer in peers_of(row, slow_peers).items():
        if not peer.serves(trial.arguments):
            continue
        try:
            work = trial.theirs(peer)
            trial.check_theirs(work)
            times[name] = clock(work, hurry=bool(row.group) or name != row.peer)
        except Exception as error:
            problems.append(f"{name}: {_described(error)}")
    return times, problems


def _time_candidates(trial: Trial, problems: list[str]) -> list[Candidate]:
    """Each way in which jitops could run the row, once that way has given the right answer."""
    candidates: list[Candidate] = []
    for name, is_chosen in each_candidate(trial.ours()):
        work = trial.ours()
        try:
            trial.check_ours(work)
        except AssertionError as error:
            problems.append(f"{name}: {error}")
        else:
            candidates.append({"name": name, "time": _clock(trial.row)(work, hurry=True), "is_chosen": is_chosen})
    return candidates


def _described(error: Exception) -> str:
    return "".join(traceback.format_exception_only(error)).strip()
