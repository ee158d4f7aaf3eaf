"""What a body sees, and how its threads are arranged."""

import copy

import numpy as np
import pytest
import torch

import jitops
from jitops import _native
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid

scale = jitops.op(
    "scale(x: T[N, C], w: T[C], bias: float = 0) -> (y: T[N, C])",
    "y(n, c) = x(n, c) * w(c) + bias;",
    over="n, c",
    backward="grad_x(n, c) = grad_y(n, c) * w(c); grad_w.add(c, grad_y(n, c) * x(n, c));",
)


@pytest.fixture
def dirty_memory(device):
    """Leaves NaN where the allocator will put the next small outputs."""
    return lambda *shape: [torch.full(shape, torch.nan, device=device) for _ in range(8)].clear()


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_both_passes_round_once_with_any_strides(device, dtype):
    x, w, grad = (torch.randn(shape).to(dtype) for shape in ((3000, 5), (5,), (3000, 5)))
    leaves = [relaid(each.to(device), "sliced").requires_grad_() for each in (x, w)]
    y = scale(*leaves, bias=0.5)
    grad_x, grad_w = torch.autograd.grad(y, leaves, relaid(grad.to(device), "transposed"))
    assert y.is_contiguous()
    assert_rounded_from(y, x.double() * w.double() + 0.5)
    assert_rounded_from(grad_x, grad.double() * w.double())
    assert_rounded_from(grad_w, (grad.double() * x.double()).sum(0), atol=1e-3)


def test_the_kernel_for_any_call_agrees(device):
    x, w = torch.randn(7, 5, device=device, requires_grad=True), torch.randn(5, device=device)
    _native.set_extra_flags(_native.GENERIC_ONLY)
    try:
        y = scale(x, w)
        y.sum().backward()
    finally:
        _native.set_extra_flags(0)
    torch.testing.assert_close((y, x.grad), (x * w, w.expand(7, 5)))


def test_empty_inputs(device):
    x, w = torch.ones(0, 5, device=device), torch.ones(5, device=device, requires_grad=True)
    scale(x, w).sum().backward()
    assert w.grad.tolist() == [0] * 5


@pytest.mark.compiler
def test_numpy_with_negative_strides():
    x, w = np.arange(6, dtype="f4").reshape(2, 3)[::-1], np.array([1, 2, 3], "f4")
    np.testing.assert_array_equal(scale(x, w=w, bias=1), x * w + 1)


def test_the_whole_grammar(device):
    operator = jitops.op(
        "mix(gain: float, x: T[N, _], ids: int64[N]?, on: bool[N], shift: U[], size: const int = 2,"
        " k: const float = 1.5, flip: bool = false)"
        " -> (y: T[N, size * 2], picked: int32[N // 2], total: U[], odd: bool[N])",
        """
        float local[size];
        local[j % size] = k * x(i, x.size(1) - 1);
        y(i, j) = (flip ? -gain : gain) * local[j % size] + shift() + (ids ? ids(i) : 100);
        if (j > 0) return;
        if (i < N / 2) picked(i) = ids(i);
        if (on(i)) total.add(x(i, 0));
        odd(i) = i % 2;
        """,
        over="i, j",
    )
    x, ids = torch.randn(5, 3, device=device), torch.arange(5, device=device) + 7
    on, shift = ids > 8, torch.tensor(0.25, dtype=torch.float64, device=device)
    y, picked, total, odd = operator(2, x, ids, on, shift)
    torch.testing.assert_close(y, (3 * x[:, 2] + 0.25 + ids)[:, None].expand(5, 4))
    torch.testing.assert_close(total, x[2:, 0].double().sum())
    assert (picked.dtype, picked.tolist(), odd.tolist()) == (torch.int32, [7, 8], [False, True, False, True, False])
    y, picked, *_ = operator(2, x, on=on, shift=shift, size=3, k=-1, flip=True)
    torch.testing.assert_close(y, (2 * x[:, 2] + 100.25)[:, None].expand(5, 6))
    assert picked.tolist() == [0, 0]


@pytest.mark.parametrize(
    ("body", "settings", "expected"),
    [
        ("if (x(n) > 1) y(n) = 1;", {}, [0, 0, 1, 1]),
        ("if (x(n) < 2) return; y(n) = 1;", {}, [0, 0, 1, 1]),
        ("y(n) = y(n) + 1;", {}, [1, 1, 1, 1]),
        ("y(n) += x(n);", {}, [0, 1, 2, 3]),
        ("y(n) = 1;", {"over": "n: N // 2"}, [1, 1, 0, 0]),
        ("SKIP; y(n) = 1;", {"helpers": "#define SKIP if (n > 0) return"}, [1, 0, 0, 0]),
        ("put(y, n);", {"helpers": "template <class Y> void put(Y y, long n) { y.add(n / 2, 1); }"}, [2, 2, 0, 0]),
        ("y(threadIdx.x) = 1;", {"grid": 1, "block": 3}, [1, 1, 1, 0]),
    ],
)
def test_outputs_start_at_zero(device, dirty_memory, body, settings, expected):
    operator, x = jitops.op("f(x: T[N]) -> (y: T[N])", body, **settings), torch.arange(4.0, device=device)
    operator(x)
    dirty_memory(4)
    assert operator(x).tolist() == expected


def test_a_launch_in_three_dimensions_with_much_shared_memory(device):
    operator = jitops.op(
        "mirror(x: T[A, B, C, 4, 8, 2], room: int) -> (y: T[A, B, C, 4, 8, 2])",
        """
        extern __shared__ T tile[];
        const int own = (threadIdx.x * 8 + threadIdx.y) * 2 + threadIdx.z;
        tile[room - 1 - own] = x(blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
        __syncthreads();
        y(blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z) = tile[room - 64 + own];
        """,
        grid=("A", "B", "C"),
        block="4, 8, 2",
        shared_memory="room * sizeof(T)",
    )
    x = torch.randn(2, 3, 4, 4, 8, 2, device=device)
    assert torch.equal(operator(x, 15_000), x.flip(3, 4, 5))
    with pytest.raises(ValueError, match="asks for 4000000 bytes of shared memory"):
        operator(x, 1_000_000)
    with pytest.raises(ValueError, match=r"the grid must be between .* got \[1, 70000, 1\]"):
        operator(x[:1, :1, :1].expand(1, 70000, 1, 4, 8, 2), 64)


def test_bodies_and_helpers_from_files(device, tmp_path):
    (tmp_path / "factor.h").write_text("constexpr int kFactor = 3;")
    (tmp_path / "body.cu").write_text("y(n) = times(x(n));")
    (tmp_path / "lib.cu").write_text(
        '#include <torch/extension.h>\n#include "factor.h"\n'
        "__device__ float times(float a) { return kFactor * a; }\n"
        "torch::Tensor launch(torch::Tensor x) { return x; }\n"
    )

    def define():
        return jitops.op("f(x: T[N]) -> (y: T[N])", tmp_path / "body.cu", helpers=[str(tmp_path / "lib.cu")])

    assert define()(torch.ones(1, device=device)).item() == 3
    (tmp_path / "factor.h").write_text("constexpr int kFactor = 4;")
    assert define()(torch.ones(1, device=device)).item() == 4


def test_the_backward_pass_may_read_outputs_and_optional_inputs(device):
    operator = jitops.op(
        "f(x: T[N], shift: T[_]?, rate: float = 2) -> (y: T[N], where: int64[N], z: T[N])",
        "y(n) = exp(rate * x(n) + shift(0)); where(n) = n; z(n) = 3 * x(n);",
        backward="grad_x(n) = grad_y(n) * y(n) * rate + 3 * grad_z(where(n)); grad_shift.add(0, grad_y(n) * y(n));",
    )
    x, shift = (torch.rand(size, dtype=torch.float64, device=device, requires_grad=True) for size in (4, 2))
    assert torch.autograd.gradcheck(lambda *both: operator(*both)[::2], (x, shift), nondet_tol=1e-12)
    assert torch.autograd.gradcheck(lambda alone: operator(alone)[::2], (x,))
    kept = []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor.data_ptr()), lambda _: None):
        y, where, _ = operator(x, shift)
    assert kept == [y.data_ptr(), where.data_ptr()]


@pytest.mark.parametrize(
    ("body", "helpers"),
    [("y(n) = y(n) + x(n, c);", ""), ("ADD;", "#define ADD y.add(n, x(n, c))")],
)
def test_any_way_of_adding_to_a_half_sums_in_float32(device, body, helpers):
    total = jitops.op("f(x: T[N, C]) -> (y: T[N])", f"for (long c = 0; c < C; ++c) {body}", helpers=helpers)
    assert total(torch.ones(1, 4096, dtype=torch.float16, device=device)).item() == 4096


def test_a_halfs_data_is_never_its_sums(device):
    x, copy_item = torch.arange(4, dtype=torch.float16, device=device), "y.data()[n] = x.data()[n];"
    beside_a_member = f"float2 v{{1, 1}}, *p = &v; if (p->y > 0) {copy_item}"
    assert torch.equal(jitops.op("f(x: T[N]) -> (y: T[N])", beside_a_member)(x), x)
    with pytest.raises(RuntimeError, match="has no data"):
        jitops.op("f(x: T[N]) -> (y: T[N])", f"{copy_item} y(n) += 1;")(x)


def test_an_unwanted_gradient_still_has_memory_for_a_raw_pointer(device):
    backward = "grad_x(n) = grad_y(n) * w(n); atomicAdd(grad_w.data() + n, grad_y(n) * x(n));"
    times = jitops.op("f(x: T[N], w: T[N]) -> (y: T[N])", "y(n) = x(n) * w(n);", backward=backward)
    x = torch.ones(3, device=device, requires_grad=True)
    times(x, torch.full((3,), 2.0, device=device)).sum().backward()
    assert x.grad.tolist() == [2, 2, 2]


def test_members_named_like_tensors_save_nothing(device):
    body = "y(blockIdx.y) = 2 * x(blockIdx.y + threadIdx.x);"
    backward = "grad_x(blockIdx.y) = 2 * grad_y(blockIdx.y + threadIdx.x);"
    twice = jitops.op("f(x: T[N]) -> (y: T[N])", body, grid=(1, "N"), block=1, backward=backward)
    x = torch.ones(3, device=device, requires_grad=True)
    twice(x).relu_().sum().backward()
    assert x.grad.tolist() == [2, 2, 2]


def test_a_scalar_that_needs_a_gradient_is_refused():
    with pytest.raises(TypeError, match="bias must be a float, got a tensor whose gradient would be lost"):
        scale(torch.ones(1, 1), torch.ones(1), torch.ones((), requires_grad=True))


def test_a_const_float_may_be_any_number(device):
    fill = jitops.op("f(x: T[N], k: const float) -> (y: T[N])", "y(n) = k;")
    for value in (-1e20, 1e300, -torch.inf):
        assert torch.equal(fill(torch.ones(1, device=device), value).cpu(), torch.tensor([value]))


def test_a_copy_is_the_same_operator():
    assert copy.deepcopy(scale).torch_op is scale.torch_op


@pytest.mark.gpu
@pytest.mark.xdist_group("huge")
def test_over_2_to_the_31_elements():
    x = torch.ones(2**16 + 1, 1, dtype=torch.float16, device="cuda").expand(-1, 2**15)
    w = torch.randn(2**15, dtype=torch.float16, device="cuda")
    y = scale(x, w)
    assert torch.equal(y[[0, 2**15, -1]], w.expand(3, -1))
