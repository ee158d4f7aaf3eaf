"""TORCH_LIBRARY and RegisterOperators."""

from pathlib import Path

import pytest
import torch

from jitops.cpp_extension import load, load_inline

pytestmark = pytest.mark.gpu


@pytest.fixture(scope="module")
def ops():
    load("library", [str(Path(__file__).parent / "fixtures" / "library.cu")], is_python_module=False)
    return torch.ops.fixture


def test_each_device_has_its_kernel(ops):
    for device, sign in (("cpu", -1), ("cuda", 1)):
        x = torch.zeros(1, device=device)
        results = [ops.shift(x), ops.shift(x, 2.0), ops.shift(x, times=3), ops.shift(x, 2, times=2), ops.shift_twice(x)]
        assert torch.cat(results).tolist() == [sign * each for each in (1, 2, 3, 4, 2)]
    assert torch.Tag.pt2_compliant_tag in ops.shift.default.tags


def test_the_stable_spellings(ops):
    sums = torch.ops.stable_fixture.rows(torch.tensor([[1.0, 2, 3], [4, 5, 6]], device="cuda"), 10)
    assert (sums.tolist(), sums.dtype, sums.is_cuda) == ([25, 27, 29], torch.int64, True)


def test_inferred_schemas(ops):
    assert [str(each.default._schema) for each in (ops.inferred, ops.clear, ops.version)] == [
        "fixture::inferred(Tensor[] _0, Tensor? _1, str _2, bool _3) -> (Tensor, int[])",
        "fixture::clear(Tensor _0) -> ()",
        "fixture::version() -> int",
    ]
    x = torch.ones(1, requires_grad=True)
    whole, lengths = ops.inferred([x, x], None, "four", True)
    assert (whole.tolist(), lengths, ops.version()) == ([-1, -1], [4], 3)
    assert torch.autograd.grad(whole.sum(), x)[0].item() == -2


def test_a_default_dtype(ops):
    assert (ops.cast(torch.ones(1)).dtype, ops.cast(torch.ones(1), torch.int8).dtype) == (torch.int64, torch.int8)


def test_torchscript_keeps_a_call_that_only_writes(ops):
    unit = torch.jit.CompilationUnit("def f(x):\n    torch.ops.fixture.clear(x)\n    return x + 1\n")
    assert [unit.f(torch.full([1], 5)).item() for _ in range(3)] == [1, 1, 1]


def test_errors_keep_their_type(ops):
    with pytest.raises(IndexError, match="no item 2"):
        ops.refuse(2)


def test_a_bad_registration_raises_and_the_process_lives(ops):
    source = 'TORCH_LIBRARY(narrow, m) { m.def("f", [](int x) { return x; }); }\nTORCH_LIBRARY(fixture, m) {}'
    with pytest.raises(ImportError, match="f: an operator cannot take or return int32"):
        load_inline("bad_library", source, is_python_module=False)
    assert ops.version() == 3
