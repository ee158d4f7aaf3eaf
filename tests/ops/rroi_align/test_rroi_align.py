"""What is particular to rroi_align. test_pooling_rules.py has the rest."""

import functools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES
from support.pooling import LAYOUTS, compare, pool_and_spread


def corners_of(rois, size, scale):
    """Returns x and y as [K, corner, PH, PW], and which bins are active."""
    _, cx, cy, height, width, degrees = rois.double().T[..., None, None]
    columns, side, angle = size[0] * width / height, height * scale / size[0], degrees.deg2rad()
    along = (torch.arange(size[1] + 1) - columns / 2) * side
    down = (torch.arange(size[0] + 1)[:, None] - size[0] / 2) * side
    x = cx * scale + along * angle.cos() + down * angle.sin()
    y = cy * scale - along * angle.sin() + down * angle.cos()
    x, y = (torch.stack([t[:, :-1, :-1], t[:, 1:, :-1], t[:, :-1, 1:], t[:, 1:, 1:]], 1) for t in (x, y))
    return x, y, torch.arange(size[1]) <= columns


def by_definition(input, rois, size, scale):
    x, y, active = corners_of(rois, size, scale)

    def neighbours(corners, extent):
        middle = (corners.amin(1).round().clamp(min=0) + corners.amax(1).round().clamp(max=extent - 1)) / 2
        pixels = (middle.floor().long(), middle.ceil().long())
        return [(pixel.clamp(0, extent - 1), (pixel >= 1) & (pixel < extent)) for pixel in pixels]

    image = rois[:, 0, None, None].long()
    taps = [
        input[image, :, row, column] * (active & has_row & has_column)[..., None]
        for row, has_row in neighbours(y, input.shape[2])
        for column, has_column in neighbours(x, input.shape[3])
    ]
    return sum(taps).permute(0, 3, 1, 2) / 4


def random_rois(count, shape, size, scale):
    """None has a corner so near a half that float32 could round it the other way."""
    extent = torch.tensor([shape[3], shape[2]])
    centre = torch.rand(40 * count, 2) * (extent + 4) - 2
    height = (0.05 + torch.rand(40 * count, 1)) * shape[2]
    width = height * torch.rand_like(height) * 1.5 * size[1] / size[0]
    degrees = torch.rand_like(height) * 1600 - 800
    image = torch.randint(shape[0], height.shape)
    rois = torch.cat([image, torch.cat([centre, height, width], 1) / scale, degrees], 1)
    corners = torch.cat(corners_of(rois, size, scale)[:2], 1).flatten(1)
    rois = rois[((corners % 1 - 0.5).abs() > 1e-4).all(1)][:count]
    assert len(rois) == count
    return rois


def check(backend, input, count, size, scale=1.0, layout="contiguous", channels_last=False):
    rois = random_rois(count, input.shape, size, scale)
    grad = torch.randn(count, input.shape[1], *size).to(input.dtype)
    function = functools.partial(ops.rroi_align, channels_last=channels_last)
    output = compare(backend, function, by_definition, input, grad, rois, size, scale, layout=layout)
    assert output.is_contiguous(memory_format=torch.channels_last if channels_last else torch.contiguous_format)


@reference.cases("rroi_align")
def test_reference(backend, case):
    output, grad = pool_and_spread(
        ops.rroi_align, backend(case.input), backend(case.grad_output), backend(case.rois), **case.params
    )
    expected = case.output.masked_fill(case.defect_mask, 0) if hasattr(case, "defect_mask") else case.output
    reference.assert_matches(output, expected, case)
    reference.assert_matches(grad, case.grad_input_exact, case)


@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(1, 3), st.sampled_from([1, 3, 17, 40]), st.integers(1, 20), st.integers(1, 24)),
    count=st.integers(1, 4),
    size=st.tuples(st.integers(1, 5), st.integers(1, 12)),
    scale=st.sampled_from([1.0, 0.25, 2.0]),
    layout=st.sampled_from(LAYOUTS),
    channels_last=st.booleans(),
)
def test_agrees_with_the_definition(backend, seed, shape, count, size, scale, layout, channels_last):
    torch.manual_seed(seed)
    check(backend, torch.randn(shape), count, size, scale, layout, channels_last)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
@pytest.mark.parametrize("size", [(8, 64), (32, 32), (25, 41)], ids=["usual", "most that are merged", "one more"])
def test_large_rois(backend, dtype, size):
    """Several passes over a roi's pixels, and a last slab of channels that is partly filled."""
    check(backend, torch.randn(2, 35, 70, 90).to(dtype), 4, size)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_right_angles_are_exact(backend, dtype):
    """Every corner is on a half, where the least error in a sine would move the sample."""
    input = backend(torch.randn(1, 1, 12, 12), dtype)
    rois = backend([[0, 5.5, 5.5, 4, 4, degrees] for degrees in (0, 90, 180, -90, 360 * 2**40)], dtype)
    output = ops.rroi_align(input, rois, 2)
    for turns in range(5):
        assert torch.equal(output[turns], output[0].rot90(-turns, (1, 2)))


@pytest.mark.parametrize("height", [0.3, 2.1, 15.9, 16.1, 50.3], ids="height {}".format)
def test_bins_of_every_size(backend, height):
    """From hundreds on one pixel, whose list is divided, to bins too far apart to merge."""
    rois = torch.tensor([[0, 30.13, 29.27, height, 3.9 * height, 21.7]])
    tensors = torch.randn(1, 19, 60, 64), torch.randn(1, 19, 8, 32), rois
    compare(backend, ops.rroi_align, by_definition, *tensors, (8, 32), 1.0)


def test_the_first_row_and_column_are_never_read(backend):
    input = torch.ones(1, 1, 4, 4)
    input[..., 0, :] = input[..., 0] = float("nan")
    output = ops.rroi_align(backend(input), backend([[0, 1.5, 1.5, 3, 3, 0]]), 3)
    assert output[0, 0].tolist() == [[0.25, 0.5, 0.5], [0.5, 1, 1], [0.5, 1, 1]]


@pytest.mark.gpu
def test_the_gpu_rounds_corners_as_the_cpu_does():
    input = torch.randint(100, (1, 1, 500, 500)).float()
    rois = torch.rand(20_000, 6) * torch.tensor([0, 500, 500, 50, 400, 360])
    assert torch.equal(ops.rroi_align(input.cuda(), rois.cuda(), (8, 64)).cpu(), ops.rroi_align(input, rois, (8, 64)))
