"""The split of a .cu file into host code and kernels."""

from pathlib import Path

import pytest
import torch

from support import emulated

pytestmark = pytest.mark.gpu

FIXTURE = Path(__file__).parent / "fixtures" / "kernels"


@pytest.fixture(scope="module")
def shapes():
    from jitops.cpp_extension import load

    return load("shapes", [str(FIXTURE / "shapes.cu"), str(FIXTURE / "other.cu")])


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("declarations", 1, 13), ("launches", 1, 14), ("templates", 1, 12), ("across_files", 21, 27)],
)
def test_each_launch_writes_its_number(shapes, name, first, last):
    expected = [*range(first, last + 1)]
    row = torch.zeros(len(expected), device="cuda")
    getattr(shapes, name)(row)
    assert row.tolist() == expected


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("on_lambda", "cannot launch a kernel on a lambda"),
        ("on_local_class", "a class that is declared in a function"),
        ("uneven", "another size on the host than on the device"),
        ("without_settings", "called without <<<"),
        ("device_function", "twice is a __device__ function"),
        ("function_pointer", r"shapes\.cu\(\d+\).*a pointer to a __device__ function"),
    ],
)
def test_what_is_refused(shapes, name, message):
    with pytest.raises(RuntimeError, match=message):
        getattr(shapes, name)(torch.zeros(1, device="cuda"))


@emulated.needs_real_gpu
def test_a_block_that_needs_too_many_registers_still_runs(shapes):
    x = torch.randn(96, 1024, device="cuda")
    expected = x.flip(0)
    assert shapes.greedy(x) < 1024
    assert torch.equal(x, expected)


def test_the_emulator_refuses_lockstep_but_not_volatile_memory_with_barriers(shapes):
    x = torch.arange(32.0, device="cuda")
    shapes.reverse(x)
    assert x.tolist() == [*range(31, -1, -1)]
    if emulated.is_emulated:
        with pytest.raises(RuntimeError, match="counts on a warp's lanes keeping step"):
            shapes.reduce_in_step(x)
