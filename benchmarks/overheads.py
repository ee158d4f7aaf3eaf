"""What jitops costs besides its kernels: a call and its memory. And the CPU."""

from collections.abc import Callable
from functools import partial

import torch
import torchvision

from benchmarks import vector_add
from benchmarks.contest import all_contests, arguments_of
from benchmarks.report import Result
from benchmarks.timing import host_times, wall_time
from jitops import ops


def roi_align_call(name: str) -> Result:
    arguments = (
        torch.randn(1, 4, 16, 16, device="cuda"),
        torch.tensor([[0.0, 2, 2, 12, 12]], device="cuda"),
        7,
        1.0,
        2,
    )
    ours, theirs = host_times(partial(ops.roi_align, *arguments), partial(torchvision.ops.roi_align, *arguments))
    return Result(name, ours, peer="torchvision", theirs=theirs, least_ratio=2)


def grid_sample_call(name: str) -> Result:
    input, grid = torch.randn(1, 4, 16, 16, device="cuda"), torch.rand(1, 8, 8, 2, device="cuda")
    functions = (ops.grid_sample, torch.nn.functional.grid_sample)
    ours, theirs = host_times(*(partial(function, input, grid, align_corners=False) for function in functions))
    return Result(name, ours, peer="torch", theirs=theirs, least_ratio=1 / 1.15)


def own_op_call(name: str) -> Result:
    a, b = vector_add.operands()
    calls = [partial(add, a, b) for add in (vector_add.with_jitops(), vector_add.with_cupy())]
    for call in calls:
        torch.testing.assert_close(call(), a + b)
    ours, theirs = host_times(*calls)
    return Result(name, ours, peer="CuPy", theirs=theirs, least_ratio=1)


def nms_memory(workload: str, limit: float, name: str) -> Result:
    arguments = arguments_of(workload, "cuda")

    def extra_mebibytes(function: Callable[..., object]) -> float:
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        function(**arguments)
        return (torch.cuda.max_memory_allocated() - before) / 2**20

    theirs = extra_mebibytes(torchvision.ops.nms)
    return Result(name, extra_mebibytes(ops.nms), unit="MiB", peer="torchvision", theirs=theirs, most=limit)


def on_cpu(workload: str, name: str, threads: int | None = None) -> Result:
    contest, arguments = all_contests()[workload.split("/")[0]], arguments_of(workload, "cpu")
    source, peer = next(iter(contest.peers.items()))
    ours, theirs = partial(contest.ours, **arguments), partial(peer, **arguments)
    usual_threads = torch.get_num_threads()
    torch.set_num_threads(threads or usual_threads)
    try:
        torch.testing.assert_close(ours(), theirs(), rtol=1e-4, atol=1e-4)
        times = [wall_time(work, synchronize=lambda: None, hurry=work is theirs) / 1e3 for work in (ours, theirs)]
    finally:
        torch.set_num_threads(usual_threads)
    return Result(name, times[0], unit="ms", peer=source, theirs=times[1], least_ratio=1)


# Each takes its own name. Those that start with "cpu" need no GPU.
MEASUREMENTS: dict[str, Callable[[str], Result]] = {
    "call roi_align": roi_align_call,
    "call grid_sample": grid_sample_call,
    "call jitops.op": own_op_call,
    "memory nms/20k": partial(nms_memory, "nms/20k", 64 / 5),
    "memory nms/100k": partial(nms_memory, "nms/100k", 64),
    "cpu roi_align/box_head": partial(on_cpu, "roi_align/box_head"),
    "cpu nms/5k": partial(on_cpu, "nms/5k"),
    # mmcv's uses one thread, however many there are.
    "cpu box_iou_rotated/square, one thread": partial(on_cpu, "box_iou_rotated/square", threads=1),
}
