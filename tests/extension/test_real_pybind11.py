"""A module that needs more than the look-alike of pybind11 has."""

from pathlib import Path

import pytest
import torch

from jitops.cpp_extension import load
from support.building import record_commands, share_cache

SOURCE = Path(__file__).parent / "fixtures" / "real_pybind11.cu"


@pytest.fixture(scope="module")
def module():
    return load("real_pybind11", [str(SOURCE)])


def test_torchs_types_cross_both_ways(module):
    assert module.apply(lambda x: 2 * x, torch.arange(3)).tolist() == [2, 4, 6]
    assert torch.equal(module.full((2, 1), 7, torch.int16, None), torch.full((2, 1), 7, dtype=torch.int16))
    with pytest.raises(TypeError, match="incompatible function arguments"):
        module.last([1], 0)


def test_errors_are_torchs(module):
    with pytest.raises(ValueError, match="a negative dimension"):
        module.last(torch.ones(1), -1)
    with pytest.raises(IndexError, match="Dimension out of range"):
        module.last(torch.ones(1), 3)


def test_a_kept_tensor_follows_a_resize(module):
    x = torch.ones(2)
    keeper = module.Keeper(x)
    assert keeper == module.Keeper(x)
    x.resize_(5)
    assert keeper.count() == 5
    x.resize_(5, 2)
    assert keeper.rank == 2


def test_a_second_load_runs_no_compiler(module, monkeypatch):
    commands = record_commands(monkeypatch)
    assert load("real_pybind11", [str(SOURCE)]).__file__ == module.__file__
    assert not commands


def test_an_edited_source_gives_a_new_module(module, tmp_path):
    edited = tmp_path / SOURCE.name
    edited.write_text(SOURCE.read_text().replace("x + 1", "x + 2"))
    again = load("real_pybind11", [str(edited)])
    assert [each.apply(lambda x: x, torch.zeros(())).item() for each in (module, again)] == [1, 2]
    assert again.Keeper.__module__ == "real_pybind11"


def test_python_overrides_and_a_call_goes_to_its_tensors_gpu(module, machine):
    program = f"""
        import jitops._emulate
        jitops._emulate.start(gpus=2)
        import torch
        from jitops.cpp_extension import load
        module = load("real_pybind11", [{str(SOURCE)!r}])
        class Square(module.Shape):
            def corners(self):
                return 4
        x = torch.zeros(2, device="cuda:1")
        assert module.fill([torch.zeros(1, device="cuda:0")], x, Square()) == 1
        assert (x.tolist(), torch.cuda.current_device()) == ([4, 4], 0)
        nested = lambda _: torch.tensor(module.fill([], x, Square()))
        assert module.apply(nested, torch.zeros(1, device="cuda:0")) == 1
    """
    share_cache(machine).python(program)
