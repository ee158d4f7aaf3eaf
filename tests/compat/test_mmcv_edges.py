"""mmcv's deformable kernels skip a sample at exactly -1, where torchvision's give its position a gradient."""

import pytest
import torch
from torchvision.ops import deform_conv2d

from jitops import ops
from support.backends import assert_rounded_from
from support.stand_ins import mmcv_ops

HEIGHT, WIDTH = 2, 4
dtypes = pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)


def positions(dtype):
    """[rows, columns, (y, x)]: on, just within and beyond each edge of the map, in every combination."""
    step = torch.finfo(dtype).eps
    sides = [[-1.5, -1, -1 + step / 2, -0.5, 0, 0.25, size - 1, size - 0.5, size] for size in (HEIGHT, WIDTH)]
    return torch.cartesian_prod(*torch.tensor(sides, dtype=dtype)).view(9, 9, 2)


def with_gradients(function, tensors, grad, place):
    leaves = [place(each).clone().requires_grad_() for each in tensors]
    output = function(*leaves)
    return [output, *torch.autograd.grad(output, leaves, place(grad))]


@dtypes
@pytest.mark.parametrize("has_mask", [False, True], ids=["v1", "v2"])
def test_convolution(backend, has_mask, dtype):
    # Each image has one output and one tap, so its offset is the position itself.
    offset = positions(dtype).view(-1, 2, 1, 1)
    shapes = [(81, 4, HEIGHT, WIDTH), (3, 4, 1, 1), (81, 1, 1, 1), (81, 3, 1, 1)]
    input, weight, mask, grad = (torch.randn(shape, dtype=dtype) for shape in shapes)
    tensors = [input, offset, weight, mask][: 4 if has_mask else 3]

    def stand_in(input, offset, weight, mask=None):
        if has_mask:
            return mmcv_ops().modulated_deform_conv2d(input, offset, mask, weight, None, WIDTH, 0, 1, 1, 1)
        return mmcv_ops().deform_conv2d(input, offset, weight, WIDTH, 0, 1, 1, 1, False, 81)

    def peer(input, offset, weight, mask=None):
        return deform_conv2d(input, offset, weight, stride=WIDTH, mask=mask)

    expected = with_gradients(peer, tensors, grad, torch.Tensor.double)
    is_on_edge = (offset == -1).any(1, keepdim=True)
    assert expected[2].masked_select(is_on_edge).any()
    expected[2].masked_fill_(is_on_edge, 0)
    for got, want in zip(with_gradients(stand_in, tensors, grad, backend), expected, strict=True):
        assert_rounded_from(got, want)


@dtypes
def test_attention(backend, dtype):
    shapes, starts = backend([[HEIGHT, WIDTH]]), backend([0])
    pixels = positions(dtype).view(1, 81, 1, 1, 1, 2).flip(-1)
    locations = (pixels + 0.5) / torch.tensor([WIDTH, HEIGHT])
    value, weights, grad = (torch.randn(shape, dtype=dtype) for shape in [(1, 8, 1, 4), (1, 81, 1, 1, 1), (1, 81, 4)])

    def results(attend, *more):
        def function(value, locations, weights):
            return attend(value, shapes, starts, locations, weights, *more)

        return [each.cpu() for each in with_gradients(function, [value, locations, weights], grad, backend)]

    expected = results(ops.ms_deform_attn)
    is_on_edge = (pixels == -1).any(-1, keepdim=True)
    assert expected[2].masked_select(is_on_edge).any()
    expected[2].masked_fill_(is_on_edge, 0)
    stand_in = mmcv_ops().multi_scale_deform_attn.MultiScaleDeformableAttnFunction.apply
    torch.testing.assert_close(results(stand_in, 64), expected)
