import pytest
import torch
import torch.nn.functional as F

from jitops import ops
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid

BOTH = (True, True)


def random_grid(*shape):
    return torch.rand(*shape, 3) * 2.6 - 1.3


def check(place, input, grid, *settings, wanted=BOTH):
    exact = [each.double().requires_grad_(flag) for each, flag in zip((input, grid), wanted, strict=True)]
    ours = [place(each).detach().requires_grad_(flag) for each, flag in zip((input, grid), wanted, strict=True)]
    settings = settings or ("bilinear", "zeros", False)
    output, expected = ops.grid_sample(*ours, *settings), F.grid_sample(*exact, *settings)
    assert_rounded_from(output, expected)
    grad = torch.randn(output.shape).to(input.dtype)
    output.backward(place(grad))
    expected.backward(grad.double())
    for got, want in zip(ours, exact, strict=True):
        if want.requires_grad:
            assert_rounded_from(got.grad, want.grad)


def test_a_linear_volume_is_reproduced(backend):
    z, y, x = torch.meshgrid(torch.arange(3.0), torch.arange(3.0), torch.arange(5.0), indexing="ij")
    volume = backend(x + 10 * y + 100 * z).expand(2, 1, 3, 3, 5)
    grid = backend([[0.25, -0.5, 0.5], [1.5, 0.25, -0.75]]).view(2, 1, 1, 1, 3).requires_grad_()
    output = ops.grid_sample(volume, grid, "bilinear", "border", True)
    assert output.flatten().tolist() == [157.5, 41.5]
    assert torch.autograd.grad(output.sum(), grid)[0].view(2, 3).tolist() == [[2, 10, 100], [0, 10, 100]]


@pytest.mark.parametrize("mode", ["bilinear", "nearest"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("align_corners", [False, True])
def test_every_rule(device, mode, padding, align_corners):
    input, grid = torch.randn(2, 6, 3, 4, 5), random_grid(2, 4, 3, 7)
    check(lambda each: each.to(device), input, grid, mode, padding, align_corners)


@pytest.mark.parametrize(("channels", "wanted"), [(1, (False, True)), (6, BOTH), (36, BOTH), (36, (True, False))])
def test_a_warp_that_is_smooth_in_parts_and_crowded_in_others(backend, channels, wanted):
    grid = F.affine_grid(torch.eye(3, 4).expand(2, 3, 4), [2, 1, 5, 6, 19], False) + 0.03
    grid[0, 1], grid[1, 2:] = 0.1, random_grid(3, 6, 19)
    check(backend, torch.randn(2, channels, 5, 6, 19), grid, wanted=wanted)


@pytest.mark.parametrize("points", [(1, 1, 700), (1, 300, 1), (300, 1, 1)])
def test_lists_of_points(backend, points):
    check(backend, torch.randn(1, 6, 3, 1, 4), random_grid(1, *points))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES)
@pytest.mark.parametrize("layout", ["contiguous", "sliced", "channels_last_3d"])
def test_types_and_strides(device, dtype, layout):
    def place(tensor):
        if layout == "channels_last_3d":
            return tensor.to(device, memory_format=torch.channels_last_3d)
        return relaid(tensor.to(device), layout)

    check(place, torch.randn(2, 16, 3, 4, 5).to(dtype), random_grid(2, 4, 3, 5))


@pytest.mark.parametrize(
    ("shape", "points"), [((0, 2, 3, 3, 3), 2), ((1, 0, 3, 3, 3), 2), ((1, 2, 0, 3, 3), 2), ((1, 2, 3, 3, 3), 0)]
)
def test_empty_inputs(backend, shape, points):
    leaves = [backend(each).requires_grad_() for each in (torch.ones(shape), random_grid(shape[0], 2, points, 2))]
    output = ops.grid_sample(*leaves)
    assert output.shape == (*shape[:2], 2, points, 2)
    assert not any(each.any() for each in (output, *torch.autograd.grad(output.sum(), leaves)))


def test_second_derivatives():
    leaves = [each.double().requires_grad_() for each in (torch.randn(1, 2, 2, 3, 2), random_grid(1, 2, 1, 3))]
    assert torch.autograd.gradgradcheck(ops.grid_sample, leaves)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"mode": "bicubic"}, "bicubic sampling needs an input of four dimensions"),
        ({"channels_last": True}, "channels_last needs an input of four dimensions"),
        ({"grid": torch.ones(1, 5, 6, 2)}, r"grid must have shape \[N, OD, OH, OW, 3\]"),
    ],
)
def test_bad_arguments(change, words):
    with pytest.raises(ValueError, match=words):
        ops.grid_sample(**{"input": torch.ones(1, 2, 3, 4, 5), "grid": torch.ones(1, 2, 2, 2, 3)} | change)
