import re
from pathlib import Path

import numpy as np
import pytest
import torch

import jitops
from examples.old_extension import gather
from support.backends import FLOAT_DTYPES

MESSY = Path(__file__).with_name("messy.cu")
kernels = jitops.load(MESSY)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_the_ported_extension(device, dtype):
    features = torch.randint(9, (2, 3, 7), device=device).to(dtype).requires_grad_()
    index, grad = torch.randint(7, (2, 300), device=device), torch.randint(2, (2, 3, 300), device=device).to(dtype)
    got, expected = gather(features, index), features.gather(2, index[:, None].expand(-1, 3, -1))
    assert torch.equal(got, expected)
    assert torch.equal(*(torch.autograd.grad(each, features, grad)[0] for each in (got, expected)))


def test_it_lists_the_kernels():
    assert set(kernels) == {
        *("distances", "outer::inner::twin", "other::twin", "outer::inner::warp_sums", "halves", "pairs", "scalars"),
        *("peek", "idioms", "from_table", "by_value", "broken", "with_ptx", "fill_seven"),
    }


def test_a_kernel_among_host_code(device):
    points, out = torch.tensor([[1.0, 1], [4, 5]], device=device), torch.zeros(2, device=device)
    kernels.distances[1, 2](points, out, 1)
    assert out.tolist() == [-1, 4]
    jitops.load(MESSY, defines={"OFFSET": 10}).distances[1, 2](points, out, 0)
    assert out.tolist() == [11, 16]
    kernels.fill_seven[1, 1](out)
    assert out[0] == 7


def test_templates_and_namespaces(device):
    values, sums = torch.arange(32.0, device=device), torch.zeros(4, device=device)
    kernels.warp_sums.template(kWidth=8)[1, 32](values, sums)
    assert torch.equal(sums, values.view(4, 8).sum(1))
    kernels.warp_sums.template(torch.float32, 16, True)[1, 32](values, sums)
    assert torch.equal(sums[:2], 2 * values.view(2, 16).sum(1))
    out = torch.zeros(1, dtype=torch.int32, device=device)
    kernels["other::twin"][1, 1](out)
    assert out.item() == 2


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_torchs_halves(device, dtype):
    values = torch.tensor([3, 0, 1], dtype=dtype, device=device)
    kernels.halves[1, 1](values, 0.5)
    assert values.tolist() == [2.5, torch.finfo(dtype).min, 3.5]


def test_what_macros_declare_is_kept(device):
    out, count = torch.zeros(1, device=device), torch.zeros(1, dtype=torch.int64, device=device)
    kernels.idioms[1, 1](torch.ones(4096, dtype=torch.float16, device=device), out, count)
    assert (out.item(), count.item()) == (4102, 32767)


def test_cudas_halves(device):
    out = torch.zeros(1, dtype=torch.bfloat16, device=device)
    kernels.pairs[1, 1](torch.tensor([1, 2.5], dtype=torch.float16, device=device), out)
    assert out.item() == 7


def scalars(device, **changes):
    arguments = {"out": torch.zeros(6, dtype=torch.float64, device=device), "a": -(2**31), "b": 255, "c": -(2**53)}
    arguments |= {"d": True, "e": np.float32(1.5), "optional": None} | changes
    kernels.scalars[1, 1, 8](*arguments.values())
    return arguments["out"].tolist()


def test_scalars_arrive_whole(device):
    assert scalars(device) == [-(2**31), 255, -(2**53), 1, 1.5, -1]
    assert scalars(device, e=2, optional=torch.arange(4.0, device=device))[4:] == [2, 3]


def test_wrong_arguments_are_errors(device):
    floats = torch.zeros(12, device=device)
    for changes, error, message in [
        ({"out": floats}, TypeError, "argument 1 must be a tensor of float64, got float32"),
        ({"out": floats.double()[::2]}, ValueError, "argument 1 is a raw pointer, so its tensor must be contiguous"),
        ({"a": 2**31}, ValueError, "argument 2 must fit in int32, got 2147483648"),
        ({"a": 1.0}, TypeError, "argument 2 must be an int (int32), got a float"),
        ({"a": floats}, TypeError, "argument 2 must be an int (int32), got a tensor"),
        ({"b": -1}, ValueError, "argument 3 must fit in uint8, got -1"),
        ({"c": 2**63}, ValueError, "argument 4 does not fit in 64 bits"),
        ({"d": 2}, ValueError, "argument 5 must fit in bool, got 2"),
        ({"e": 1e39}, ValueError, "argument 6 must fit in float32"),
        ({"e": "1"}, TypeError, "argument 6 must be a float, got str"),
        ({"optional": floats[1:]}, ValueError, "argument 7 must be aligned to 16 bytes"),
        ({"optional": 4096}, TypeError, "argument 7 must be a tensor, got an int"),
        ({"optional": floats._neg_view()}, ValueError, "argument 7 is lazily negated"),
        ({"extra": 1}, TypeError, "expected 7 arguments, got 8"),
    ]:
        with pytest.raises(error, match=re.escape(f"scalars: {message}")):
            scalars(device, **changes)
    with pytest.raises(TypeError, match=re.escape("argument 2 is a Point {x, y}; pass a dict or a tuple")):
        kernels.by_value[1, 1](floats, floats)


def test_packed_accessors(device):
    wide, out = torch.arange(6.0, device=device).view(3, 2).t(), torch.zeros(1, device=device)
    kernels.peek[1, 1](wide, out, 2)
    assert out.item() == 5
    with pytest.raises(ValueError, match=r"argument 1 must have 2 dimensions, got \[1\]"):
        kernels.peek[1, 1](out, out, 0)


def test_a_packed_accessor_out_of_bounds(machine, device):
    program = f"""
        import jitops, torch
        x = torch.ones(2, 3, device="{device}")
        jitops.load({str(MESSY)!r}).peek[1, 1](x, x[0], 3)
    """
    result = machine.python(program, status=1, JITOPS_DEBUG=1)
    assert "argument 1: index 3 is out of bounds for size 3" in result.stdout + result.stderr


def test_a_compile_error_shows_the_file_and_spares_other_kernels(device):
    line = next(number for number, text in enumerate(MESSY.read_text().splitlines(), 1) if "thrust::reduce" in text)
    for _ in range(2):
        with pytest.raises(RuntimeError, match=rf"(?s){re.escape(str(MESSY))}[(:]{line}\b.*\*out = thrust::reduce"):
            kernels.broken[1, 1](torch.ones(1, device=device))


@pytest.mark.parametrize(
    ("attempt", "error", "message"),
    [
        (lambda: kernels.twin, AttributeError, "twin is ambiguous"),
        (lambda: kernels.warp_sums[1, 1], TypeError, "as in .template(kWidth=...)"),
        (lambda: kernels.warp_sums.template(width=1), TypeError, "parameters are (scalar_t, kWidth, kDoubles)"),
        (lambda: kernels.halves.template("float>; int x<"), ValueError, "expected a C++ name, type or number"),
        (lambda: kernels.pairs[1], TypeError, "launch it as kernel[blocks, threads]"),
        (lambda: kernels.pairs[1.5, 1], TypeError, "blocks must be one to three 64-bit ints"),
        (lambda: kernels.pairs[1, (32, 33)](torch.ones(1)), ValueError, "between 1 and 1024 threads"),
        (lambda: kernels.pairs[-1, 1](torch.ones(1)), ValueError, "the grid must be between"),
        (lambda: kernels.with_ptx[1, 1](torch.ones(1)), RuntimeError, "the emulator cannot run inline PTX"),
        (lambda: kernels.from_table[1, 1](torch.ones(1)), RuntimeError, "reads table, which only host code fills"),
        (lambda: jitops.load(MESSY, defines={"A": "1\n#error"}), ValueError, "a value on one line"),
        (lambda: jitops.load(MESSY.parent), ValueError, "cannot read the file"),
        (lambda: jitops.load(MESSY.with_name("conftest.py")).absent, AttributeError, "has no kernel named absent"),
    ],
)
def test_misuse(attempt, error, message):
    with pytest.raises(error, match=re.escape(message)):
        attempt()


def test_nvrtc_reports_each_parameter(machine):
    """Its way is not the emulator's, and this needs no GPU.

    A code's bytes are kind (128 more if const), number, size, alignment.
    """
    (machine.folder / "mine.py").write_text(f"import jitops; jitops.load({str(MESSY)!r})")
    result = machine.jitops("prebuild", "--arch", "6.0", "--no-builtins", "mine")
    assert re.findall(r"could not compile (?:a kernel that reads )?(\w+)", result.stderr) == ["broken", "table"]
    path = next(entry["path"] for entry in machine.entries() if entry["kernel"] == "scalars")
    codes = re.search(rb"^parameters (.*)", Path(path).read_bytes(), re.MULTILINE)[1].split()
    assert [tuple(int(code).to_bytes(4, "little")) for code in codes] == [
        (2, 3, 8, 8), (1, 1, 4, 0), (1, 2, 1, 0), (1, 1, 8, 0), (1, 5, 1, 0), (1, 3, 4, 0), (130, 3, 4, 16)
    ]  # fmt: skip
