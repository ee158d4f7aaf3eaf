import pytest
import torch
import torch.nn.functional as F

from jitops import ops
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid


def reference(first, second, kernel_size=1, max_displacement=1, stride=1, padding=0, dilation=1, dilation_patch=(1, 1)):
    (images, _, height, width), side = first.shape, 2 * max_displacement + 1
    down, across = dilation_patch
    padded = F.pad(second, [max_displacement * step for step in (across, across, down, down)])
    shifted = [padded[..., i * down :, j * across :][..., :height, :width] for i in range(side) for j in range(side)]
    products = torch.stack([(first * each).sum(1) for each in shifted], 1).reshape(-1, 1, height, width)
    window = first.new_ones(1, 1, *torch.nn.modules.utils._pair(kernel_size))
    sums = F.conv2d(products, window, None, stride, padding, dilation)
    return sums.view(images, side, side, *sums.shape[2:])


def check(place, shape, dtype=torch.float32, wanted=(True, True), **settings):
    inputs = [torch.randn(shape).to(dtype) for _ in wanted]
    exact = [each.double().requires_grad_(flag) for each, flag in zip(inputs, wanted, strict=True)]
    ours = [place(each).detach().requires_grad_(flag) for each, flag in zip(inputs, wanted, strict=True)]
    output, expected = ops.correlation(*ours, **settings), reference(*exact, **settings)
    assert_rounded_from(output, expected)
    grad = torch.randn(output.shape).to(dtype)
    output.backward(place(grad))
    expected.backward(grad.double())
    for got, want in zip(ours, exact, strict=True):
        if want.requires_grad:
            assert_rounded_from(got.grad, want.grad)


def test_the_vertical_displacement_comes_first(backend):
    first, second = torch.zeros(2, 1, 1, 3, 3)
    first[0, 0, 1, 1], second[0, 0, 0, 2] = 2, 3
    output = ops.correlation(backend(first), backend(second))
    assert (output.nonzero().tolist(), output.sum().item()) == ([[0, 0, 2, 1, 1]], 6)


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        ((2, 37, 6, 35), {"max_displacement": 4}),
        ((1, 5, 9, 41), {"max_displacement": 10, "dilation_patch": (2, 2)}),
        ((1, 3, 14, 7), {"dilation_patch": (3, 5)}),
        ((1, 3, 2, 1), {"dilation_patch": (3, 3)}),
        ((2, 3, 9, 8), {"kernel_size": (3, 2), "stride": (2, 1), "padding": (1, 3), "dilation": (2, 1)}),
        ((1, 2, 9, 8), {"stride": 3, "max_displacement": 0}),
    ],
)
def test_against_shifted_products(backend, shape, settings):
    check(backend, shape, **settings)


@pytest.mark.parametrize("wanted", [(True, False), (False, True)])
def test_one_gradient(backend, wanted):
    check(backend, (1, 34, 5, 6), wanted=wanted)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
@pytest.mark.parametrize("settings", [{"max_displacement": 20, "dilation_patch": (1, 4)}, {"kernel_size": 3}])
def test_types_and_strides(device, dtype, settings):
    check(lambda each: relaid(each.to(device), "sliced"), (1, 5, 4, 70), dtype, **settings)


def test_a_partner_outside_the_map_counts_for_nothing(backend):
    infinite = backend(torch.full((1, 1, 1, 1), float("inf"))).requires_grad_()
    output = ops.correlation(infinite, infinite)
    assert output.flatten().tolist() == [0] * 4 + [float("inf")] + [0] * 4
    assert torch.autograd.grad(output, infinite, torch.ones_like(output))[0].item() == float("inf")


@pytest.mark.parametrize("shape", [(0, 2, 3, 4), (2, 0, 3, 4)])
def test_empty_inputs(backend, shape):
    empty = backend(torch.ones(shape)).requires_grad_()
    output = ops.correlation(empty, empty)
    assert torch.equal(output.cpu(), torch.zeros(shape[0], 3, 3, 3, 4))
    assert torch.autograd.grad(output.sum(), empty)[0].shape == shape


def test_second_derivatives():
    inputs = [torch.randn(1, 2, 3, 4, dtype=torch.float64, requires_grad=True) for _ in range(2)]
    assert torch.autograd.gradgradcheck(lambda *given: ops.correlation(*given, 2, 1, (1, 2), 1), inputs)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"input2": torch.ones(1, 2, 3, 5)}, "input2 must have shape"),
        ({"stride": 0}, "stride_height must be"),
        ({"max_displacement": -1}, "max_displacement must be"),
        ({"kernel_size": (1, 5)}, "a window of width 5 does not fit"),
    ],
)
def test_bad_arguments(change, words):
    with pytest.raises(ValueError, match=f"correlation: {words}"):
        ops.correlation(**{"input1": torch.ones(1, 2, 3, 4), "input2": torch.ones(1, 2, 3, 4)} | change)
