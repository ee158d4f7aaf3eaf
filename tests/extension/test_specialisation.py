"""Kernels are compiled again, in the background, for the integers that never change."""

import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch

import jitops
from jitops.cpp_extension import load
from support import emulated
from support.building import share_cache
from support.machine import nvrtc_path
from support.specialising import counted, is_specialised, settle

SOURCE = Path(__file__).parent / "fixtures" / "specialised.cu"
USUAL = {
    "divisor": 7,
    "doubles": True,
    "top": -3,
    "step": 5,
    "adds": True,
    "shift": -(2**33),
    "blocks": 2,
    "threads": 32,
}

ON_MOCK = f"""
import os, sys
sys.path.append({str(Path(__file__).parents[1])!r})
import jitops._emulate
jitops._emulate.start(gpus=1, launches_on_driver=True)
import torch
from jitops.cpp_extension import load
from support.specialising import counted, is_specialised, settle
module = load("specialised", [{str(SOURCE)!r}])
y, wide = torch.zeros(4, dtype=torch.int32, device="cuda"), torch.zeros(9, 11, dtype=torch.int64, device="cuda")
"""


def on_mock(mock, program, **variables):
    return share_cache(mock).python(ON_MOCK + textwrap.dedent(program), **variables)


@pytest.fixture(scope="module")
def module():
    return load("specialised", [str(SOURCE)])


def check_mix(module, y, **changes):
    given = USUAL | changes
    module.mix(y.zero_(), *given.values())
    value = (torch.arange(y.numel()) // given["divisor"] + given["top"] + given["step"]) * (1 + given["doubles"])
    assert torch.equal(y.cpu().flatten(), value + (given["shift"] if given["adds"] else -given["shift"]))


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_results_are_right_whichever_integer_changes(module):
    y = torch.zeros(9, 11, dtype=torch.int64, device="cuda")
    settle(lambda _: check_mix(module, y))
    assert is_specialised(lambda: check_mix(module, y))
    assert module.calls() == 41
    for name, value in zip(USUAL, (3, False, 4, -1, False, 2, 1, 64), strict=True):
        assert not is_specialised(lambda: check_mix(module, y, **{name: value}))  # noqa: B023
    assert not is_specialised(lambda: check_mix(module, y.t()))
    assert not is_specialised(lambda: check_mix(module, y.new_zeros(100)[1:].view(9, 11)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda index: check_mix(module, y.clone(), divisor=1 + index % 5), range(400)))
    settle(lambda index: check_mix(module, y, divisor=1 + index), 80)
    assert is_specialised(lambda: check_mix(module, y.t(), divisor=100, threads=96))


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_a_variant_is_built_and_used_while_a_graph_captures(module):
    y, graph = torch.zeros(4, dtype=torch.int32, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        settle(lambda _: module.fill(y, 6))
        y.zero_()
        assert is_specialised(lambda: module.fill(y, 6))
    graph.replay()
    assert y.tolist() == [6] * 4


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_a_static_variable_keeps_counting(module):
    result = torch.zeros(1, dtype=torch.int32, device="cuda")
    settle(lambda _: module.count(result))
    assert result.item() == 40


@pytest.mark.gpu
@emulated.needs_real_gpu
def test_loaded_kernels_are_specialised_too(tmp_path):
    (tmp_path / "a.cu").write_text(
        "struct P { int by; };\n__global__ void cut(int* y, P p) { y[threadIdx.x] /= p.by; }"
    )
    kernels, y = jitops.load(tmp_path / "a.cu"), torch.zeros(4, dtype=torch.int32, device="cuda")

    def cut(by):
        kernels.cut[1, 4](y.fill_(100), {"by": by})
        assert y.tolist() == [100 // by] * 4

    before = counted("variants")
    settle(lambda _: cut(7))
    assert counted("variants") == before + 1
    assert [is_specialised(lambda: cut(7)), is_specialised(lambda: cut(9))] == [True, False]


def test_a_variant_serves_only_launches_with_its_integers(mock):
    program = f"""
        usual = {list(USUAL.values())}
        settle(lambda _: module.mix(wide, *usual))
        assert is_specialised(lambda: module.mix(wide.clone(), *usual))
        assert not is_specialised(lambda: module.mix(wide.t(), *usual))
        assert not is_specialised(lambda: module.mix(wide.new_zeros(100)[1:].view(9, 11), *usual))
        for place, value in enumerate((3, False, 4, -1, False, 2, 1, 64)):
            assert not is_specialised(lambda: module.mix(wide, *usual[:place], value, *usual[place + 1 :])), place
        torch.use_deterministic_algorithms(True)
        assert not is_specialised(lambda: module.mix(wide, *usual))
    """
    on_mock(mock, program)
    # A later process needs no compiler for it.
    on_mock(mock, program, JITOPS_COMPILE=0)


def test_the_oldest_nvrtc_specialises(mock):
    """No other test here uses this GPU, so the cache has nothing for it from a newer NVRTC."""
    program = f"""
        usual = {list(USUAL.values())}
        settle(lambda _: module.mix(wide, *usual))
        assert is_specialised(lambda: module.mix(wide, *usual))
    """
    on_mock(mock, program, MOCK_GPUS=70, JITOPS_NVRTC=nvrtc_path("12.0"))


def test_changing_integers_soon_stop_causing_compiles(mock):
    program = """
        settle(lambda index: module.fill(y, index // 100), 300)
        assert counted("variants") == 2
        settle(lambda index: module.fill(y[: 1 + index % 3], index), 2000)
        assert counted("variants") == 3
        assert is_specialised(lambda: module.fill(y, -5))
        settle(lambda _: (module.count(y), module.unsuitable(y)))
        assert counted("variants") == 3
        # A fork and the exit both come during a compile.
        for _ in range(16):
            module.mix(wide, 1, True, 1, 1, True, 1, 1, 1)
        if os.fork() == 0:
            sys.exit()
        assert os.wait()[1] == 0
        for _ in range(100):
            module.mix(wide, os.getpid(), True, 1, 1, True, 1, 1, 1)
    """
    on_mock(mock, program)


@pytest.mark.parametrize("variables", [{"JITOPS_SPECIALIZE": "0"}, {"MOCK_SPILLS": "1"}])
def test_no_variant_is_used_if_it_is_off_or_spills(mock, variables):
    program = """
        settle(lambda _: module.fill(y, 1))
        assert (counted("variants"), counted("launches")) == (0, 0)
    """
    on_mock(mock, program, **variables)
