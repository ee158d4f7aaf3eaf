import itertools
import math

import pytest
import torch
from torch_spline_conv import spline_basis, spline_weighting

from packages.compare import FLOATS, assert_all_near, assert_equal, assert_near, with_gradients
from packages.watch import must_launch, watch_operators

each_case = pytest.mark.parametrize(("device", "dtype"), list(itertools.product(["cuda", "cpu"], FLOATS)), ids=str)


def b_spline(x, degree):
    """The uniform one that starts at 0, as a sum of truncated powers."""
    terms = ((-1) ** knot * math.comb(degree + 1, knot) * (x - knot).relu() ** degree for knot in range(degree + 2))
    return sum(terms) / math.factorial(degree)


def assert_with_gradients(device, function, reference, inputs):
    expected, upstream, gradients = with_gradients(reference, inputs)
    leaves = [each.to(device).requires_grad_() for each in inputs]
    actual = function(*leaves)
    assert_near(actual, expected)
    with must_launch(device == "cuda"):
        assert_all_near(torch.autograd.grad(actual, leaves, upstream.to(device)), gradients)


@each_case
@pytest.mark.parametrize("degree", [1, 2, 3])
def test_basis_is_a_product_of_b_splines(device, dtype, degree):
    sizes, is_open = torch.tensor([6, 5]), torch.tensor([1, 0], dtype=torch.uint8)
    points, spans = torch.rand(30, 2).to(dtype), sizes - degree * is_open
    steps = torch.cartesian_prod(*[torch.arange(degree + 1)] * 2).flip(1)
    settings = (sizes.to(device), is_open.to(device), degree)
    assert_with_gradients(
        device,
        lambda points: spline_basis(points, *settings)[0],
        lambda points: b_spline((points * spans).frac()[:, None] + degree - steps, degree).prod(-1),
        [points],
    )
    knots = ((points * spans).long()[:, None] + steps) % sizes
    assert_equal(spline_basis(points.to(device), *settings)[1], knots[..., 0] + 6 * knots[..., 1])


@each_case
def test_weighting(device, dtype):
    indices = torch.randint(7, (20, 4))
    assert_with_gradients(
        device,
        lambda *inputs: spline_weighting(*inputs, indices.to(device)),
        lambda x, weights, basis: torch.einsum("ei,esio,es->eo", x, weights[indices], basis),
        [torch.randn(shape).to(dtype) for shape in ((20, 3), (7, 3, 5), (20, 4))],
    )


def test_every_function_was_checked():
    watch_operators("torch_spline_conv").assert_complete(host_only={"cuda_version"})
