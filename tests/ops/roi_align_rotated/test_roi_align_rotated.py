"""What is particular to roi_align_rotated. test_pooling_rules.py has the rest."""

import functools
import math

import pytest
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES
from support.pooling import LAYOUTS, compare, pool_and_spread


def by_definition(input, rois, size, scale, ratio, aligned, clockwise):
    limits = torch.tensor([input.shape[3], input.shape[2]])
    outputs = []
    for image, cx, cy, *sides, angle in rois.tolist():
        width, height = (side * scale if aligned else max(side * scale, 1) for side in sides)
        counts = [ratio or max(math.ceil(side / bins), 0) for side, bins in ((height, size[0]), (width, size[1]))]
        down, along = (
            ((torch.arange(bins * count).double() + 0.5) / (bins * count) - 0.5) * side
            for side, bins, count in zip((height, width), size, counts, strict=True)
        )
        turned = (along + 1j * down[:, None]) * complex(math.cos(angle), math.sin(angle if clockwise else -angle))
        points = torch.view_as_real(turned + complex(cx, cy) * scale) - (0.5 if aligned else 0)
        grid = (2 * points + 1) / limits - 1
        samples = torch.nn.functional.grid_sample(input[None, int(image)], grid[None], "bilinear", "border", False)[0]
        samples = samples * ((points >= -1) & (points <= limits)).all(-1)
        sums = samples.view(input.shape[1], size[0], counts[0], size[1], counts[1]).sum((2, 4))
        outputs.append(sums / max(counts[0] * counts[1], 1))
    return torch.stack(outputs)


def random_rois(count, shape, scale=1.0, largest=1.0):
    extent = torch.tensor([shape[3], shape[2]])
    centre, sides = torch.rand(count, 2) * (extent + 4) - 2, (torch.rand(count, 2) - 0.05) * max(shape[2:]) * largest
    image, angle = torch.randint(shape[0], (count, 1)), torch.randn(count, 1) * 4
    return torch.cat([image, centre / scale, sides / scale, angle], 1)


def filling(backend, rois):
    """Only rois that are enough to fill every SM are staged, so this adds some far outside the map."""
    return torch.cat([rois, rois.new_tensor([0, -900, -900, 1, 1, 0]).repeat(max(backend.sms - len(rois), 0), 1)])


def check(backend, input, rois, size, *settings, layout="contiguous", channels_last=False):
    grad = torch.randn(len(rois), input.shape[1], *size).to(input.dtype)
    function = functools.partial(ops.roi_align_rotated, channels_last=channels_last)
    output = compare(backend, function, by_definition, input, grad, rois, size, *settings, layout=layout)
    assert output.is_contiguous(memory_format=torch.channels_last if channels_last else torch.contiguous_format)


@reference.cases("roi_align_rotated")
def test_reference(backend, case):
    params = {name: value for name, value in case.params.items() if name not in ("convention", "angle_unit")}
    rois = case.rois.clone()
    if case.params["angle_unit"] == "degree":
        rois[:, 5].deg2rad_()
    tensors = [backend(each) for each in (case.input, case.grad_output, rois)]
    output, grad = pool_and_spread(ops.roi_align_rotated, *tensors, **params)
    reference.assert_matches(output, case.output, case)
    reference.assert_matches(grad, case.grad_input, case)


@reference.reports("roi_align_rotated")
def test_reported(backend, report):
    output = ops.roi_align_rotated(*reference.reported_inputs(report, backend).values(), **report["params"])
    reference.assert_reported(output, report)


@settings(max_examples=30)
@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(1, 3), st.sampled_from([1, 3, 12, 68]), st.integers(1, 20), st.integers(1, 24)),
    size=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    sampling=st.tuples(st.sampled_from([1.0, 0.25]), st.integers(0, 3), st.booleans(), st.booleans()),
    layout=st.sampled_from(LAYOUTS),
    channels_last=st.booleans(),
)
def test_agrees_with_the_definition(backend, seed, shape, size, sampling, layout, channels_last):
    torch.manual_seed(seed)
    rois = random_rois(3, shape, sampling[0])
    rois = filling(backend, rois) if seed % 2 else rois[:2]
    check(backend, torch.randn(shape), rois, size, *sampling, layout=layout, channels_last=channels_last)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
@pytest.mark.parametrize("layout", ["contiguous", "channels_last"])
def test_large_rois(backend, dtype, layout):
    """Several batches of bins, several passes over the channels, and pixels outside the window of marks."""
    rois = torch.tensor([[0, 80, 70, 170, 150, 0.5], [1, 20, 30, 60, 45, -2], [1, 150, 3, 3, 4, 1]])
    input = (torch.randn(2, 20, 140, 160) / 4).to(dtype)
    rois = filling(backend, rois)
    check(backend, input, rois, (9, 10), 1.0, 2, True, False, layout=layout, channels_last=layout != "contiguous")


@pytest.mark.parametrize("ratio", [0, 9, 16, 17])
@pytest.mark.parametrize("shape", [(1, 9, 11, 14), (1, 1, 2, 40), (1, 4, 40, 2)], ids=str)
def test_many_samples_to_a_bin(backend, shape, ratio):
    """Boxes that dwarf the map, of whose samples most are skipped."""
    rois = filling(backend, random_rois(12, shape, largest=5).double())
    layout = "channels_last" if ratio % 2 else "contiguous"
    check(backend, torch.randn(shape, dtype=torch.float64), rois, (2, 3), 1.0, ratio, True, True, layout=layout)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES[:3], ids=str)
@pytest.mark.parametrize(("layout", "ratio"), [("contiguous", 2), ("channels_last", 2), ("sliced", 1)])
def test_gathered_gradient(backend, dtype, layout, ratio):
    """Runs of pixels that straddle rows and images, a partly filled slab, and a pile of rois whose lists are long."""
    shape = (3, 136, 7, 9)
    pile = torch.tensor([[1, 4.3, 3.2, 0.5, 0.7, 1]]).repeat(20, 1)
    rois = torch.cat([random_rois(6, shape), pile])
    check(backend, torch.randn(shape).to(dtype), rois, (5, 6), 1.0, ratio, True, False, layout=layout)


def test_bad_rois_when_staged_and_gathered(backend):
    rois = torch.tensor([[0, 4, 4, 5, 3, 0.4]]).repeat(4, 1)
    rois[1, 1], rois[2, 3], rois[3, 0] = math.nan, math.inf, 7
    rois = filling(backend, rois[:3] if backend.is_cpu else rois)  # the CPU raises an error for a wrong image
    input, grad = torch.ones(1, 72, 8, 8), torch.randn(len(rois), 72, 3, 3)
    output, grad_input = pool_and_spread(ops.roi_align_rotated, *map(backend, (input, grad, rois)), 3, 1.0, 2)
    assert not output[1:3].any()
    assert output[3:4].isnan().all()
    expected = pool_and_spread(ops.roi_align_rotated, input, grad[:1], rois[:1], 3, 1.0, 2)[1]
    torch.testing.assert_close(grad_input.cpu(), expected)


def test_work_follows_the_area_of_a_thin_map():
    """Visiting every sample of the map's turned bounding box would take hours."""
    input, rois = torch.ones(1, 1, 1, 1).double().expand(1, 1, 1, 10**6), torch.tensor([[0, 0, 0, 4e6, 4e6, 0.8]])
    assert ops.roi_align_rotated(input, rois, 1).item() * 4e6**2 == pytest.approx(2 * 10**6, rel=1e-3)


def test_no_angle_is_roi_align(backend):
    input, corner = torch.randn(1, 4, 12, 12), torch.rand(9, 2) * 8
    sides = torch.rand(9, 2) * 8
    output = ops.roi_align_rotated(
        backend(input), [backend(torch.cat([corner + sides / 2, sides, corner[:, :1] * 0], 1))], 3
    )
    expected = torchvision.ops.roi_align(input, [torch.cat([corner, corner + sides], 1)], 3, aligned=True)
    torch.testing.assert_close(output.cpu(), expected)


@pytest.mark.parametrize(("channels", "ratio"), [(1, 0), (8, 0), (72, 2)])
def test_infinities_stay_in_their_own_bins(backend, channels, ratio):
    rois = filling(backend, torch.tensor([[0, 4.1, 8.2, 14, 14, 0.3]]))
    input, grad = torch.zeros(1, channels, 16, 16), torch.zeros(len(rois), channels, 4, 4)
    input[0, 0, 8, 2] = grad[0, 0, 1, 2] = math.inf
    output, grad_input = pool_and_spread(ops.roi_align_rotated, *map(backend, (input, grad, rois)), 4, 1.0, ratio)
    assert 1 <= output.isinf().sum() <= 4
    assert (9 <= grad_input.isinf().sum() <= 16) if ratio else (16 <= grad_input.isinf().sum() <= 36)
    assert not output.isnan().any()
    assert not grad_input.isnan().any()


def test_sampling_ratio_is_limited():
    with pytest.raises(ValueError, match="roi_align_rotated: sampling_ratio may be at most"):
        ops.roi_align_rotated(torch.ones(1, 1, 2, 2), torch.ones(0, 6), 2, 1.0, 2**32)


def test_autocast_changes_nothing(device):
    input, rois = torch.randn(1, 4, 9, 9, device=device), random_rois(4, (1, 4, 9, 9)).to(device)
    with torch.autocast(device, torch.bfloat16):
        output = ops.roi_align_rotated(input, rois, 2)
    assert torch.equal(output, ops.roi_align_rotated(input, rois, 2))
