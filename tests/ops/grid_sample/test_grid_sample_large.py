"""Sizes at which a 32-bit offset, or a grid dimension of 65535, would run out."""

import pytest
import torch
import torch.nn.functional as F

from jitops import ops
from support.backends import assert_rounded_from

pytestmark = pytest.mark.gpu
layouts = pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)


@pytest.fixture(autouse=True)
def _give_memory_back():
    yield
    torch.cuda.empty_cache()


def sample_and_spread(function, input, grid, grad):
    leaves = (input.detach().requires_grad_(), grid.detach().requires_grad_())
    output = function(*leaves, align_corners=False)
    return output, *torch.autograd.grad(output, leaves, grad)


@layouts
@pytest.mark.parametrize(
    "shape",
    [(70_000, 16, 4, 4), (9, 64, 2048, 2048), (1, 520, 2048, 2048)],
    ids=["batch over 65535", "over 2**31 elements", "over 2**31 in one image"],
)
@pytest.mark.xdist_group("huge")
def test_large_inputs(shape, layout):
    """Only the last image's far corner is sampled, and has values."""
    input = torch.empty(shape, dtype=torch.float16, device="cuda", memory_format=layout).fill_(0)
    input[-1, :, -4:, -4:] = patch = torch.randn(1, shape[1], 4, 4, device="cuda").half()
    grad = torch.randn(shape[0], shape[1], 2, 2, device="cuda").half()
    small = torch.randint(-5, 6, (1, 2, 2, 2), device="cuda") / 8
    zoom = shape[2] / 4
    grid = torch.full((shape[0], 2, 2, 2), 5.0, device="cuda")
    grid[-1] = 1 + (small[0] - 1) / zoom
    exact = sample_and_spread(F.grid_sample, patch.double(), small.double(), grad[-1:].double())
    output, grad_input, grad_grid = sample_and_spread(ops.grid_sample, input, grid, grad)
    assert_rounded_from(output[-1:], exact[0])
    assert_rounded_from(grad_input[-1:, :, -4:, -4:], exact[1])
    assert_rounded_from(grad_grid[-1:] / zoom, exact[2])
    grad_input[-1, :, -4:, -4:] = 0
    assert not grad_input.any()


@pytest.mark.parametrize(("images", "channels"), [(9, 64), (1, 520)])
@pytest.mark.xdist_group("huge")
def test_output_of_over_2_to_the_31_elements(images, channels):
    input = torch.randn(images, channels, 8, 8, device="cuda").half()
    grid = torch.full((images, 2048, 2048, 2), 5.0, device="cuda")
    grid[-1, -2:, -2:] = torch.randint(-64, 65, (2, 2, 2), device="cuda") / 64
    grad = torch.ones(1, device="cuda").half().expand(images, channels, 2048, 2048).contiguous()
    corner = (slice(-1, None), ..., slice(-2, None), slice(-2, None))
    exact = sample_and_spread(F.grid_sample, input[-1:].double(), grid[-1:, -2:, -2:].double(), grad[corner].double())
    output, grad_input, grad_grid = sample_and_spread(ops.grid_sample, input, grid, grad)
    assert_rounded_from(output[corner], exact[0])
    assert_rounded_from(grad_input[-1:], exact[1])
    assert_rounded_from(grad_grid[-1:, -2:, -2:], exact[2], atol=1e-3)
