"""Initial values, atomic max and min, and leading dimensions."""

import re

import pytest
import torch

import jitops

extremes = jitops.op(
    "extremes(x: T[E], k: int64[E], to: int64[E], n: int)"
    " -> (most: T[n] = -inf, least: T[n] = inf, high: int64[n] = -inf, low: int32[n] = inf)",
    "most.max(to(e), x(e)); least.min(to(e), x(e)); high.max(to(e), k(e)); low.min(to(e), k(e));",
    over="e: E",
)
affine = jitops.op(
    "affine(x: T[..., C], w: T[C], keep: bool[...]?) -> (y: T[..., C])",
    "y(i, c) = !keep || keep(i) ? x(i, c) * w(c) : 0;",
    backward="const T g = !keep || keep(i) ? grad_y(i, c) : 0; grad_x(i, c) = g * w(c); grad_w.add(c, g * x(i, c));",
)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64], ids=str)
def test_max_and_min_agree_with_torch(device, dtype):
    generator = torch.Generator().manual_seed(0)
    to = torch.randint(6, (300,), generator=generator)
    x = torch.randn(300, generator=generator).to(dtype)
    x = torch.where(to == 0, -x.abs(), torch.where(to == 1, x.abs(), x))
    x[(to == 2).nonzero()[3]], x[(to == 3).nonzero()[3]], x[to == 4] = torch.nan, -torch.nan, -torch.inf
    k = torch.randint(-1000, -1, (300,), generator=generator)

    def expected(values, start, reduction):
        return torch.full((7,), start, dtype=values.dtype).scatter_reduce(0, to, values, reduction)

    found = [each.cpu() for each in extremes(x.to(device), k.to(device), to.to(device), 7)]
    floats = [expected(x, -torch.inf, "amax"), expected(x, torch.inf, "amin")]
    integers = [expected(k, -(2**63), "amax"), expected(k.int(), 2**31 - 1, "amin")]
    torch.testing.assert_close(found, floats + integers, rtol=0, atol=0, equal_nan=True)


def test_outputs_start_at_their_initial_values(device):
    operator = jitops.op(
        "f(x: T[N], pad: float, code: int) -> (y: T[N] = pad, on: bool[N] = true, a: int8[N] = code, b: int16[N] = -3)",
        "if (n == 0) y(n) = on(n) = a(n) = b(n) = 0;",
    )
    x = torch.ones(37, dtype=torch.bfloat16, device=device)
    assert [each.tolist() for each in operator(x, 1.5, -128)] == [[0] + [value] * 36 for value in (1.5, 1, -128, -3)]
    assert operator(x[:0], 1.5, 1)[0].shape == (0,)
    with pytest.raises(ValueError, match="f: a is int8, so it cannot start at 128"):
        operator(x, 0, 128)


def test_a_max_never_starts_at_zero_or_nan_by_accident(device):
    x = torch.ones(2, device=device)
    with pytest.raises(RuntimeError, match="max needs an initial value in the signature"):
        jitops.op("f(x: T[N]) -> (y: T[N])", "y.max(0, x(n));")(x)
    with pytest.raises(ValueError, match="y takes a max or a min, so it cannot start at nan"):
        jitops.op("f(x: T[N]) -> (y: T[N] = nan)", "y.min(0, x(n));")(x)


LAYOUTS = {
    "none": lambda x: x[0, 0, 0],
    "contiguous": lambda x: x,
    "strided": lambda x: x[:, :, ::2],
    "sliced": lambda x: x[:, :2, 1:],
    "transposed": lambda x: x.transpose(0, 2),
    "expanded": lambda x: x[:1].expand(5, -1, -1, -1),
    "empty": lambda x: x[:, :0].transpose(0, 2),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_leading_dimensions_may_be_any(device, layout):
    x = LAYOUTS[layout](torch.randn(2, 3, 4, 5, device=device)).requires_grad_()
    w = torch.randn(5, device=device, requires_grad=True)
    keep = LAYOUTS[layout](torch.rand(2, 3, 4, 5, device=device) < 0.7)[..., 0]
    found, expected = affine(x, w, keep), x * w * keep[..., None]
    grad = torch.randn_like(x)
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, (x, w), grad), torch.autograd.grad(expected, (x, w), grad))
    assert affine(x.to("meta"), w.to("meta")).shape == x.shape


def test_leading_dimensions_stay_symbolic(device):
    class Model(torch.nn.Module):
        def forward(self, x, w):
            return affine(x, w)

    w, sizes = torch.randn(5, device=device), {0: torch.export.Dim("a"), 1: torch.export.Dim("b")}
    program = torch.export.export(Model(), (torch.randn(2, 3, 5, device=device), w), dynamic_shapes=(sizes, None))
    x = torch.randn(4, 6, 5, device=device)
    torch.testing.assert_close(program.module()(x, w), x * w)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([(), (5,), ()], "x must have shape [..., C], got []"),
        ([(2, 3, 5), (5,), (3, 2)], "keep must have shape [...] with ... = [2, 3] as in x, got [3, 2]"),
        ([(2, 3, 5), (4,), (2, 3)], "w must have shape [C] with C = 5 as in x, got [4]"),
    ],
)
def test_leading_dimensions_must_agree(shapes, message):
    x, w, keep = map(torch.ones, shapes)
    with pytest.raises(ValueError, match=re.escape(message)):
        affine(x, w, keep.bool())


def test_an_output_has_at_most_eight_dimensions():
    pairs = jitops.op("f(x: T[...]) -> (y: T[..., 2])", "y(i, j) = x(i);", over="i, j")
    with pytest.raises(ValueError, match="y would have more than 8 dimensions"):
        pairs(torch.ones([1] * 8))


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("f(x: T[N, ...]) -> (y: T[N])", "column 11: ... may stand only alone, as a tensor's first dimension"),
        ("f(x: T[N]) -> (y: T[...])", "... is neither an int nor a size of a required input"),
        ("f(x: T[...], channels_last: bool) -> (y: T[...])", "channels_last needs a first output of four dimensions"),
        ("f(x: T[N]) -> (y: T[N] = x)", "x is not a scalar, so y cannot start at it"),
        ("f(x: T[N]) -> (y: T[N] = lowest)", "column 26: expected an initial value"),
        ("f(x: T[N]) -> (y: int32[N] = 0.5)", "y is int32, so it cannot start at 0.5"),
        ("f(x: T[N]) -> (y: uint8[N] = -1)", "y is uint8, so it cannot start at -1"),
        ("f(x: T[N]) -> (y: int64[N] = nan)", "y is int64, so it cannot start at nan"),
    ],
)
def test_bad_signatures(signature, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        jitops.op(signature, "")


def test_advice_names_only_what_the_caller_has(tmp_path):
    (tmp_path / "outer.cuh").write_text('#include "inner.h"\n')
    (tmp_path / "k.cu").write_text("__global__ void k(int n) {}")
    with pytest.raises(RuntimeError, match=r"cannot find inner\.h; give its path from the including file's folder"):
        jitops.op("f(x: T[N]) -> (y: T[N])", "y(n) = 1;", helpers=tmp_path / "outer.cuh")(torch.ones(1))
    with pytest.raises(TypeError, match="k: expected a tensor among the arguments"):
        jitops.load(tmp_path / "k.cu").k[1, 1](3)
