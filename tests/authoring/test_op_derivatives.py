"""Backward passes in Python, and outputs that have no gradient."""

import copy
import functools
import pickle
import re

import pytest
import torch

import jitops

SIGNATURE = "grow(x: T[..., C], w: T[C], shift: T[C]?, rate: float = 2) -> (y: T[..., C], seen: T[..., C])"
BODY = "y(i, c) = exp(rate * x(i, c) * w(c) + shift(c)); seen(i, c) = x(i, c);"


def grow_backward(grad_y, x, w, y, rate, C, want_grad_shift):
    inner = (grad_y * y).reshape(-1, C)
    grad_w = rate * (inner * x.reshape(-1, C)).sum(0)
    return (rate * inner * w).reshape_as(x), grad_w, inner.sum(0) if want_grad_shift else None


def with_backward(function):
    """They all share one kernel."""
    return jitops.op(SIGNATURE, BODY, backward=function)


grow = with_backward(grow_backward)


def ours(*tensors):
    return grow(*tensors)[0]


def torchs(x, w, shift=0):
    return torch.exp(2 * x * w + shift)


@pytest.fixture
def leaves(device):
    generator = torch.Generator().manual_seed(0)
    tensors = [torch.rand(shape, dtype=torch.float64, generator=generator) for shape in ((2, 2, 3), (3,), (3,))]
    return tuple(each.to(device).requires_grad_() for each in tensors)


def test_a_function_gives_first_second_and_forward_derivatives(leaves):
    assert torch.autograd.gradcheck(ours, leaves, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(ours, leaves[:2], check_fwd_over_rev=True)


@pytest.mark.parametrize("transform", [torch.func.jacrev, torch.func.jacfwd, torch.func.hessian])
def test_transforms_follow_it(leaves, transform):
    torch.testing.assert_close(transform(ours, argnums=1)(*leaves), transform(torchs, argnums=1)(*leaves))


@pytest.mark.compiler
def test_it_compiles(leaves):
    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager")
    torch.testing.assert_close(*[torch.autograd.grad(each(*leaves).sum(), leaves) for each in (compiled, torchs)])


def test_only_what_it_names_is_saved(leaves):
    operator, kept = with_backward(lambda grad_y, w, C: {"x": grad_y * w * C}), []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: kept.append(tensor) or tensor, lambda tensor: tensor):
        y, _ = operator(*leaves)
    y.sum().backward()
    assert [each.data_ptr() for each in kept] == [leaves[1].data_ptr()]
    assert torch.equal(leaves[0].grad[0, 0], 3 * leaves[1])
    assert leaves[1].grad is None


def test_one_tensor_may_be_the_gradient_of_two_inputs(device):
    add = jitops.op("add(a: T[N], b: T[N]) -> (c: T[N])", "c(n) = a(n) + b(n);", backward=lambda grad_c: (grad_c,) * 2)
    one = torch.ones(1, device=device)
    assert torch.func.jvp(add, (one, one), (2 * one, 3 * one))[1].item() == 5


def test_an_output_whose_gradient_is_ignored_needs_none(leaves):
    body = "grad_x(i, c) = grad_seen(i, c);"
    assert [each.requires_grad for each in grow(*leaves)] == [True, False]
    y, seen = with_backward(body)(*leaves)
    with pytest.raises(RuntimeError, match="does not require grad"):
        y.sum().backward()
    assert torch.autograd.grad(seen.sum(), leaves[0])[0].eq(1).all()
    assert torch.func.jvp(lambda x: grow(x, leaves[1]), leaves[:1], leaves[:1])[1][1].eq(0).all()


def test_functions_that_differ_make_different_operators(leaves):
    def times(factor):
        return with_backward(lambda grad_y: {"x": factor * grad_y})

    def given(grad_y, factor):
        return {"x": factor * grad_y}

    operators = [times(2), times(3), *[with_backward(functools.partial(given, factor=each)) for each in (4, 5)]]
    found = [torch.autograd.grad(each(*leaves)[0].sum(), leaves[0])[0].max().item() for each in operators]
    assert found == [2, 3, 4, 5]


def test_the_same_function_makes_the_same_operator():
    first, second = (with_backward(lambda grad_y: {"x": grad_y}) for _ in range(2))
    assert first.torch_op is second.torch_op
    assert pickle.loads(pickle.dumps(grow)).torch_op is copy.deepcopy(grow).torch_op is grow.torch_op


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (
            lambda grad: 0,
            "grow: the backward function cannot take grad; it is given by name any of grad_y, grad_seen, x",
        ),
        (lambda *grads: 0, "cannot take *grads"),
        (lambda x: 0, "a backward function takes grad_NAME of a float output"),
    ],
)
def test_bad_parameters(function, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        with_backward(function)


@pytest.mark.parametrize(("result", "got"), [(None, "None"), ((None, None), "2"), ({"rate": 1}, "the keys ['rate']")])
def test_bad_results(leaves, result, got):
    y, _ = with_backward(lambda grad_y: result)(*leaves)
    with pytest.raises(TypeError, match=re.escape(f"for each of (x, w, shift), or a dict by those names; got {got}")):
        y.sum().backward()
