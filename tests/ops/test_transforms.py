"""Every operator under torch.func, batched gradients and forward mode. Plain autograd is the reference."""

import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close

from jitops import ops
from support.cases import all_cases


class Subject:
    """A case as a function of its differentiable tensors, with one result."""

    def __init__(self, case):
        self.case, self.leaves = case, tuple(each for each in case.tensors if each.requires_grad)
        self.plain = tuple(each.detach() for each in self.leaves)
        self.numbers = tuple(range(len(self.leaves)))

    def __call__(self, *leaves):
        given = iter(leaves)
        result = self.case(*(next(given) if each.requires_grad else each for each in self.case.tensors))
        return result if torch.is_tensor(result) else result[0]

    def loss(self, *leaves):
        return self(*leaves).sin().sum()

    def gradients(self, *leaves, **options):
        return torch.autograd.grad(self.loss(*leaves), leaves, materialize_grads=True, **options)

    def directions(self):
        return tuple(torch.randn_like(each) for each in self.plain)

    def has_derivative(self, order):
        try:
            if not self.leaves or not self(*self.leaves).requires_grad:
                return False
            found = self.gradients(*self.leaves, create_graph=True)
            if order == 2:
                torch.autograd.grad(sum(each.sum() for each in found), self.leaves, allow_unused=True)
        except NotImplementedError:
            return False
        return True


def grad(f):
    assert_close(torch.func.grad(f.loss, f.numbers)(*f.plain), f.gradients(*f.leaves))


def vjp(f):
    output, pull_back = torch.func.vjp(f, *f.plain)
    assert_close(pull_back(output.cos()), f.gradients(*f.leaves))


def jacrev(f):
    def three_sums(*leaves):
        output = f(*leaves)
        return torch.stack([output.sum(), output.sin().sum(), output.flatten()[::2].sum()])

    expected = torch.autograd.functional.jacobian(three_sums, f.plain)
    assert_close(torch.func.jacrev(three_sums, f.numbers)(*f.plain), expected)
    assert_close(torch.autograd.functional.jacobian(three_sums, f.plain, vectorize=True), expected)


def batched_gradients(f):
    output = f(*f.leaves)
    grads = torch.randn(2, *output.shape, dtype=output.dtype, device=output.device)
    expected = [torch.autograd.grad(output, f.leaves, each, retain_graph=True) for each in grads]
    found = torch.autograd.grad(output, f.leaves, grads, is_grads_batched=True)
    assert_close(found, tuple(map(torch.stack, zip(*expected, strict=True))))


def gradients_for_each_sample(f):
    first, *rest = f.leaves
    expected = torch.stack([f.gradients(each, *rest)[0] for each in (first, first * 0.9)])
    batch = torch.stack([first, first * 0.9]).detach()
    assert_close(torch.vmap(lambda each: torch.func.grad(f.loss)(each, *f.plain[1:]))(batch), expected)
    torch.vmap(lambda each: f.loss(each, *rest))(batch.requires_grad_()).sum().backward()
    assert_close(batch.grad, expected)


def jvp(f):
    directions = f.directions()
    if not f.has_derivative(2):
        with pytest.raises(NotImplementedError, match="forward-mode derivatives are not supported"):
            torch.func.jvp(f, f.plain, directions)
        return
    expected = sum((found * along).sum() for found, along in zip(f.gradients(*f.leaves), directions, strict=True))
    assert_close(torch.func.jvp(f.loss, f.plain, directions)[1], expected)
    with forward_ad.dual_level():
        assert_close(forward_ad.unpack_dual(f.loss(*map(forward_ad.make_dual, f.plain, directions))).tangent, expected)


def hessian_products(f):
    directions, gradients = f.directions(), torch.func.grad(f.loss, f.numbers)
    if not f.has_derivative(2):
        with pytest.raises(NotImplementedError, match="has no derivative"):
            torch.func.vjp(gradients, *f.plain)[1](directions)
        return
    expected = torch.autograd.functional.vhp(f.loss, f.plain, directions)[1]
    assert_close(torch.func.vjp(gradients, *f.plain)[1](directions), expected)
    assert_close(torch.func.jvp(gradients, f.plain, directions)[1], expected)
    along = torch.func.grad(lambda *leaves: torch.func.jvp(f.loss, leaves, directions)[1], f.numbers)
    assert_close(along(*f.plain), expected)


TRANSFORMS = [grad, vjp, jacrev, batched_gradients, gradients_for_each_sample, jvp, hessian_products]
DIFFERENTIABLE = [name for name, case in all_cases().items() if Subject(case).has_derivative(1)]


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("name", DIFFERENTIABLE)
def test_derivatives(name, transform, device):
    torch.manual_seed(0)
    transform(Subject(all_cases(device)[name]))


def test_the_operators_that_should_have_derivatives_do():
    second = {name.split()[0] for name in DIFFERENTIABLE if Subject(all_cases()[name]).has_derivative(2)}
    assert second >= {"deform_conv2d", "grid_sample", "multiscale_roi_align", "ps_roi_pool", "roi_align", "rroi_align"}
    assert {name.split()[0] for name in DIFFERENTIABLE} >= {"box_iou_rotated", "ms_deform_attn", "roi_pool"}


@pytest.mark.parametrize("name", all_cases())
def test_vmap(name, device):
    case = all_cases(device)[name]
    first, *rest = case.tensors
    samples = [first, first * 0.9]
    try:
        found = torch.vmap(lambda each: case(each, *rest), in_dims=-1)(torch.stack(samples, -1))
    except NotImplementedError as error:
        assert "length depends on the data" in str(error)  # noqa: PT017
        assert "nms" in name or "voxelize" in name
        return
    expected = [case(each, *rest) for each in samples]
    assert_close(found, torch.utils._pytree.tree_map(lambda *each: torch.stack(each), *expected))


def test_vmap_of_no_samples():
    case = all_cases()["grid_sample"]
    input, grid = case.tensors
    assert torch.vmap(ops.grid_sample, (0, None))(input[None][:0], grid).shape == (0, *case(input, grid).shape)


def test_a_compiled_transform():
    f = Subject(all_cases()["grid_sample"])
    compiled = torch.compile(
        torch.func.grad(lambda *leaves: ops.grid_sample(*leaves).sin().sum(), (0, 1)),
        backend="aot_eager",
        fullgraph=True,
    )
    assert_close(compiled(*f.plain), f.gradients(*f.leaves))
