"""What is particular to roi_pool, ps_roi_align and ps_roi_pool. test_pooling_rules.py has the rest."""

import math

import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, running, tuned_only, without_generic
from support.pooling import LAYOUTS, compare, pool_and_spread

NAN, INF = math.nan, math.inf
each_operator = pytest.mark.parametrize("name", ["roi_pool", "ps_roi_align", "ps_roi_pool"])


def check_reference(backend, function, case):
    params = {name: value for name, value in case.params.items() if name != "convention"}
    output, grad = pool_and_spread(
        function, backend(case.input), backend(case.grad_output), backend(case.rois), **params
    )
    reference.assert_matches(output, case.output, case)
    reference.assert_matches(grad, case.grad_input, case)


@without_generic
@reference.cases("roi_pool", "torchvision*")
def test_roi_pool_reference(backend, case):
    check_reference(backend, ops.roi_pool, case)


@without_generic
@reference.cases("ps_roi_align")
def test_ps_roi_align_reference(backend, case):
    check_reference(backend, ops.ps_roi_align, case)


@without_generic
@reference.cases("ps_roi_pool")
def test_ps_roi_pool_reference(backend, case):
    check_reference(backend, ops.ps_roi_pool, case)


class PsRoiPoolWithItsTranspose(torch.autograd.Function):
    """torchvision's forward pass stops a pixel short of where its backward pass does."""

    @staticmethod
    def forward(ctx, input, *arguments):
        ctx.input, ctx.arguments = input, arguments
        return torchvision.ops.ps_roi_pool(input, *arguments)

    @staticmethod
    def backward(ctx, grad):
        with torch.enable_grad():
            _, cropped = pool_and_spread(torchvision.ops.ps_roi_pool, ctx.input[..., :-1, :-1], grad, *ctx.arguments)
        return torch.nn.functional.pad(cropped, (0, 1, 0, 1)), None, None, None


def check(backend, name, dtype, shape, count, size, scale=1.0, ratio=2, layout="contiguous"):
    images, channels, height, width = shape
    input = torch.randn(images, channels * (1 if name == "roi_pool" else math.prod(size)), height, width).to(dtype)
    corner = torch.rand(count, 2) * torch.tensor([width + 4, height + 4]) - 3
    extent = 0.25 + torch.rand(count, 2) * torch.tensor([width, height])
    # In eighths of a pixel, which every precision holds; samples stay off the map's limits.
    corners = (torch.cat([corner, corner + extent], 1) * 8).round() / 8 + (name == "ps_roi_align") / 1024
    rois = torch.cat([torch.randint(images, (count, 1)), corners / scale], 1)
    oracle = PsRoiPoolWithItsTranspose.apply if name == "ps_roi_pool" else getattr(torchvision.ops, name)
    settings = (size, scale, ratio) if name == "ps_roi_align" else (size, scale)
    grad = torch.randn(count, channels, *size).to(dtype)
    assert compare(backend, getattr(ops, name), oracle, input, grad, rois, *settings, layout=layout).is_contiguous()


@without_generic
@each_operator
@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(1, 3), st.sampled_from([1, 3, 9]), st.integers(2, 20), st.integers(2, 24)),
    count=st.integers(1, 6),
    size=st.sampled_from([(1, 1), (2, 2), (4, 8), (2, 1)]),
    scale=st.sampled_from([1.0, 0.5, 2.0]),
    ratio=st.sampled_from([-1, 0, 1, 2, 16]),
    layout=st.sampled_from(LAYOUTS),
)
def test_agrees_with_torchvision(backend, name, seed, shape, count, size, scale, ratio, layout):
    torch.manual_seed(seed)
    check(backend, name, torch.float32, shape, count, size, scale, ratio, layout)


@without_generic
@each_operator
@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_dtypes(backend, name, dtype):
    check(backend, name, dtype, (2, 5, 19, 36), 20, (4, 2))


@tuned_only
@pytest.mark.parametrize("topic", ["roi_pool", "roi_pool backward"])
@pytest.mark.parametrize(
    ("dtype", "shape", "count", "layout"),
    [
        (torch.float32, (2, 4, 19, 36), 1100, "contiguous"),
        (torch.float16, (3, 2, 60, 61), 20, "channels_last"),
        (torch.float32, (1, 3, 5, 7), 40, "sliced"),
    ],
    ids=str,
)
def test_roi_pool_from_planes_in_shared_memory(backend, topic, dtype, shape, count, layout):
    """A GPU's blocks take several planes only if there are hundreds."""
    images, channels, *sides = shape
    shape = (images, channels * (1 if backend.is_emulator else 67), *sides)
    with running(f"{topic}: planes"):
        check(backend, "roi_pool", dtype, shape, count, (4, 16) if count < 100 else (1, 2), layout=layout)


@tuned_only
@pytest.mark.parametrize("topic", ["roi_pool", "roi_pool backward"])
@pytest.mark.parametrize("size", [(1, 1), (6, 6)])
def test_roi_pool_with_bins_of_several_rois_in_a_warp(backend, topic, size):
    """With one image, each of a warp's 32 lanes holds a roi."""
    with running(f"{topic}: planes"):
        check(backend, "roi_pool", torch.float32, (1, 2, 19, 36), 1100, size)


@tuned_only
@pytest.mark.parametrize("name", ["ps_roi_align", "ps_roi_pool"])
@pytest.mark.parametrize("topic", ["position_sensitive", "position_sensitive backward"])
@pytest.mark.parametrize(
    ("dtype", "count", "layout"), [(torch.float32, 1100, "sliced"), (torch.float16, 20, "contiguous")], ids=str
)
def test_position_sensitive_from_a_plane_in_shared_memory(backend, name, topic, dtype, count, layout):
    with running(f"{topic}: planes"):
        check(backend, name, dtype, (3, 2, 19, 36), count, (1, 2) if count > 100 else (3, 2), layout=layout)


@without_generic
@pytest.mark.parametrize("name", ["roi_pool", "ps_roi_pool"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("bins", [7, 14])
def test_bin_edges_round_as_on_torchvisions_cpu(backend, name, dtype, bins):
    """For some of these widths, bins * (width / bins) exceeds the width. Others are inverted or end on a half."""
    input = torch.arange(300, dtype=dtype).expand(1, bins, 2, 300)
    rois = torch.tensor([[0, 2, 0, end / 2, 0] for end in range(-8, 590)], dtype=dtype)
    output = getattr(ops, name)(backend(input), backend(rois), (1, bins))
    assert torch.equal(output.cpu(), getattr(torchvision.ops, name)(input, rois, (1, bins)))


@without_generic
@pytest.mark.parametrize(
    ("pixels", "largest", "winner"), [([1, 3, 3, 2], 3, 1), ([NAN, -5, NAN, -7], -5, 1), ([-INF] * 4, -INF, 0)]
)
def test_roi_pool_takes_the_first_of_the_largest_numbers(backend, pixels, largest, winner):
    input, grad = backend(pixels, torch.float32).view(1, 1, 2, 2), backend([[[[1.0]]]])
    output, grad_input = pool_and_spread(ops.roi_pool, input, grad, backend([[0.0, 0, 0, 1, 1]]), 1)
    assert output.item() == largest
    assert grad_input.flatten().tolist() == [place == winner for place in range(4)]


@tuned_only
@pytest.mark.parametrize("topic", ["roi_pool", "roi_pool backward"])
def test_planes_take_the_first_of_the_largest_numbers(backend, topic):
    """The output is compared bit for bit, since the two zeros tie."""
    input = torch.cartesian_prod(*[torch.tensor([NAN, -INF, -0.0, 0.0, 1.0])] * 3)[1:].reshape(1, -1, 1, 3)
    arguments = (input, torch.ones(1, input.shape[1], 1, 1), torch.tensor([[0.0, 0, 0, 2, 0]]))
    with running(f"{topic}: planes"):
        results = [each.cpu() for each in pool_and_spread(ops.roi_pool, *map(backend, arguments), 1)]
    winners = [next(x for x in range(3) if row[x] == row[~row.isnan()].max()) for row in input.view(-1, 3)]
    assert results[1].view(-1, 3).tolist() == [[x == winner for x in range(3)] for winner in winners]
    assert torch.equal(
        results[0].flatten().view(torch.int32), input.view(-1, 3)[range(len(winners)), winners].view(torch.int32)
    )


def test_roi_pool_refuses_a_second_derivative():
    input = torch.randn(1, 1, 4, 4, requires_grad=True)
    loss = ops.roi_pool(input, torch.tensor([[0.0, 0, 0, 3, 3]]), 2).square().sum()
    (grad,) = torch.autograd.grad(loss, input, create_graph=True)
    with pytest.raises(NotImplementedError, match="roi_pool_backward"):
        grad.sum().backward()


@without_generic
def test_ps_roi_align_gives_zero_for_a_box_with_no_samples(backend):
    assert not ops.ps_roi_align(backend(torch.ones(1, 4, 8, 8)), backend([[0.0, 3, 3, 3, 3]]), 2).any()


@pytest.mark.parametrize("function", [ops.ps_roi_align, ops.ps_roi_pool])
def test_channels_must_divide_among_bins(function):
    with pytest.raises(ValueError, match="channels must be a multiple of output_size's 6 bins, got 8"):
        function(torch.ones(1, 8, 4, 4), torch.zeros(1, 5), (2, 3))


def test_ps_roi_align_limits_the_sampling_ratio():
    with pytest.raises(ValueError, match="sampling_ratio may be at most"):
        ops.ps_roi_align(torch.ones(1, 1, 4, 4), torch.zeros(1, 5), 1, 1.0, 2**32)
