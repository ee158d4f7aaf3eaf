"""Code that names no device or stream, and exits on errors, behaves as careful code would."""

import re
from pathlib import Path

import pytest
import torch

from jitops.cpp_extension import load
from support import emulated
from support.building import share_cache

SOURCE = Path(__file__).parent / "fixtures" / "careless.cu"


@pytest.fixture(scope="module")
def careless():
    return load("careless", [str(SOURCE)])


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_a_graph_captures_the_very_first_call(machine):
    program = f"""
        import torch
        from jitops.cpp_extension import load
        careless = load("careless", [{str(SOURCE)!r}])
        x, factor, graph = torch.ones(4, device="cuda"), torch.tensor(2.0, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            careless.step(x, factor)
        assert x.tolist() == [1] * 4
        graph.replay()
        assert x.tolist() == [3] * 4
        factor.fill_(10)
        graph.replay()
        assert x.tolist() == [32] * 4
        careless.step(x, factor)
        assert x.tolist() == [323] * 4
    """
    share_cache(machine).python(program)


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_stream_zero_waits_for_the_work_of_torchs_side_stream(careless):
    x = torch.zeros(4, device="cuda")
    careless.fill([x], 4)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(100_000_000)
        x.fill_(5)
        careless.fill([x], 2)
        assert x.tolist() == [1, 1, 5, 5]


@pytest.mark.gpu
def test_kernels_and_the_host_share_variables(careless):
    x = torch.ones(2, device="cuda")
    for factor in (2.0, 10.0):
        careless.step(x, torch.tensor(factor, device="cuda"))
    assert x.tolist() == [32, 32]


@pytest.mark.gpu
def test_failures_raise_where_the_code_would_exit(careless):
    x = torch.zeros(1, device="cuda")
    line = SOURCE.read_text().partition("no_such_intrinsic")[0].count("\n") + 1
    with pytest.raises(RuntimeError, match=rf"(?s)careless\.cu[(:]{line}\b.*no_such_intrinsic"):
        careless.broken(x)
    with pytest.raises(RuntimeError, match=r"fill: .*between 1 and 1024 threads"):
        careless.fill([x], 2048)
    careless.fill([x], 1)
    assert x.item() == 1


def test_a_call_goes_to_its_tensors_gpu_and_torchs_stream(mock):
    program = f"""
        import jitops._emulate
        jitops._emulate.start(gpus=2, launches_on_driver=True)
        import os, pytest, torch
        from jitops.cpp_extension import load
        careless = load("careless", [{str(SOURCE)!r}])
        first, second = torch.zeros(1, device="cuda:0"), torch.zeros(1, device="cuda:1")
        assert careless.fill([torch.zeros(1), second], 1) == 1
        assert careless.fill([first], 1) == 0
        with torch.cuda.stream(torch.cuda.Stream(1)):
            print(torch.cuda.current_stream(1).cuda_stream)
            torch.cuda.set_device(0)
            careless.fill([second], 1)
            careless.fill([first], 1)
        side = torch.cuda.Stream(0)
        print(side.cuda_stream)
        careless.wander(first, lambda: torch.cuda.set_stream(side))
        os.environ["MOCK_FAIL"] = "cuLaunchKernel=701"
        with pytest.raises(RuntimeError, match="running fill"):
            careless.fill([second], 1)
        assert torch.cuda.current_device() == 0
    """
    stream, side = share_cache(mock).python(program, MOCK_GPUS="90,90").stdout.split()
    launches = re.findall(r"cuLaunchKernel \S+ device=(\d) stream=(\d+)", mock.driver_log.read_text())
    assert "0" not in (stream, side)
    assert launches[:4] == [("1", "0"), ("0", "0"), ("1", stream), ("0", "0")]
    assert launches[4:] == [("0", "0"), ("0", side), ("1", "0"), ("1", "0")]
