import math

import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid, running, tuned_only
from support.cases import preferring

NAN, INF = math.nan, math.inf
gathered = preferring("roi_align backward: gather")  # a call of few samples would otherwise go to the teams
each_backward = pytest.mark.parametrize("backward", ["roi_align backward: gather", "roi_align backward: teams"])


def random_rois(count, images, height, width, largest=None):
    """In eighths of a pixel, which every precision holds. Some reach outside the map."""
    size = torch.tensor([width, height])
    corner = torch.rand(count, 2) * (size + 4) - 3
    extent = torch.rand(count, 2) * (largest or size)
    return torch.cat([torch.randint(images, (count, 1)), (torch.cat([corner, corner + extent], 1) * 8).round() / 8], 1)


def pool_and_spread(function, input, grad, *arguments, **options):
    input = input.detach().requires_grad_()
    output = function(input, *arguments, **options)
    return output, torch.autograd.grad(output, input, grad)[0]


def compare_with_torchvision(backend, input, rois, size, *settings, layout="contiguous", channels_last=False):
    grad = torch.randn(len(rois), input.shape[1], *size).to(input.dtype)
    exact = pool_and_spread(torchvision.ops.roi_align, input.double(), grad.double(), rois.double(), size, *settings)
    arguments = (relaid(backend(input), layout), relaid(backend(grad), layout), backend(rois), size, *settings)
    output, grad_input = pool_and_spread(ops.roi_align, *arguments, channels_last=channels_last)
    assert output.dtype == grad_input.dtype == input.dtype
    assert output.is_contiguous(memory_format=torch.channels_last if channels_last else torch.contiguous_format)
    # A float32 position is off by a part in 2 ** 23 of the map's size, and a gradient sums many such errors.
    atol = 1e-6 * max(100, *input.shape[2:])
    assert_rounded_from(output, exact[0], atol=atol)
    assert_rounded_from(grad_input, exact[1], atol=atol * max(1, float(exact[1].abs().max()) / 4))


@reference.cases("roi_align")
def test_reference(backend, case):
    output, grad = pool_and_spread(
        ops.roi_align, backend(case.input), backend(case.grad_output), backend(case.rois), **case.params
    )
    expected = case.output.masked_fill(case.defect_mask, 0) if hasattr(case, "defect_mask") else case.output
    reference.assert_matches(output, expected, case)
    reference.assert_matches(grad, case.grad_input, case)


@reference.reports("roi_align")
def test_reported(backend, report):
    inputs = reference.reported_inputs(report, backend)
    arguments = (inputs["input"], inputs["rois"])
    if "expected" in report:
        reference.assert_reported(ops.roi_align(*arguments, **report["params"]), report)
    elif backend.is_cpu:
        with pytest.raises(ValueError, match=report["expected_error"]):
            ops.roi_align(*arguments, **report["params"])
    else:
        assert ops.roi_align(*arguments, **report["params"]).isnan().flatten(1).all(1).tolist() == [False, True]


@given(
    seed=st.integers(0, 2**31),
    shape=st.tuples(st.integers(1, 3), st.sampled_from([1, 3, 17, 40]), st.integers(1, 20), st.integers(1, 24)),
    count=st.integers(1, 6),
    size=st.sampled_from([(2, 2), (4, 8)]),
    scale=st.sampled_from([1.0, 0.5, 2.0]),
    ratio=st.sampled_from([-1, 0, 1, 2, 4, 16]),
    aligned=st.booleans(),
    layout=st.sampled_from(["contiguous", "channels_last", "sliced", "transposed", "misaligned"]),
    channels_last=st.booleans(),
)
def test_agrees_with_torchvision(backend, seed, shape, count, size, scale, ratio, aligned, layout, channels_last):
    torch.manual_seed(seed)
    rois = random_rois(count, shape[0], *shape[2:])
    rois[:, 1:] = (rois[:, 1:] + 1 / 1024) / scale  # off the map's limits, where precision would decide
    options = {"layout": layout, "channels_last": channels_last}
    compare_with_torchvision(backend, torch.randn(shape), rois, size, scale, ratio, aligned, **options)


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
@pytest.mark.parametrize(("layout", "channels_last"), [("contiguous", 0), ("channels_last", 0), ("channels_last", 1)])
@pytest.mark.parametrize(("size", "ratio"), [((7, 7), 2), ((14, 14), 0)])
@gathered
def test_detector_shapes(backend, dtype, layout, channels_last, size, ratio):
    """Several slabs of channels and tiles of pixels, the last of each partly filled."""
    input = torch.randn(2, 136, 19, 36).to(dtype)
    rois = random_rois(5, 2, 19, 36) + torch.tensor([0, 1, 1, 1, 1]) / 1024
    compare_with_torchvision(backend, input, rois, size, 1.0, ratio, True, layout=layout, channels_last=channels_last)


@tuned_only
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
@gathered
def test_maps_that_fill_the_gpu(backend, dtype):
    """These get wider tiles than small maps do."""
    images = backend.sms // 3
    input, rois = torch.randn(images, 136, 19, 36).to(dtype), random_rois(5, images, 19, 36)
    compare_with_torchvision(backend, input, rois + torch.tensor([0, 1, 1, 1, 1]) / 1024, (7, 7), 1.0, 2, True)


@pytest.mark.parametrize("layout", ["contiguous", "channels_last"])
@pytest.mark.parametrize("ratio", [0, 2])
@gathered
def test_rois_too_large_for_the_fast_path(backend, layout, ratio):
    rois = torch.tensor([[0, 1.3, 2.1, 597.2, 55.4], [0, 10.1, 3.3, 150.7, 20.6], [0, -90.3, -70.2, 700.1, 95.3]])
    compare_with_torchvision(backend, torch.randn(1, 24, 60, 600), rois, (2, 2), 1.0, ratio, True, layout=layout)


@pytest.mark.parametrize("channels", [1, 3])
def test_crops_of_masks_and_images(backend, channels):
    rois = random_rois(7, 2, 90, 130) + torch.tensor([0, 1, 1, 1, 1]) / 1024
    compare_with_torchvision(backend, torch.randn(2, channels, 90, 130), rois, (5, 6), 1.0, -1, False)
    compare_with_torchvision(backend, torch.randn(2, channels, 90, 130), rois, (2, 64), 1.0, -1, False)


@pytest.mark.parametrize("size", [(1, 32), (32, 32), (33, 5)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("layout", ["contiguous", "channels_last"])
def test_largest_outputs(backend, size, dtype, layout):
    rois = torch.tensor([[0, 0.3, 1.1, 10.2, 9.4], [0, 3.1, 3.3, 5.7, 5.6]])
    compare_with_torchvision(backend, torch.randn(1, 36, 12, 12, dtype=dtype), rois, size, 1.0, 0, True, layout=layout)


@pytest.mark.parametrize(("dtype", "layout"), [(torch.float32, "contiguous"), (torch.float16, "sliced")], ids=str)
def test_rois_that_cover_the_map_many_times(backend, dtype, layout):
    rois = random_rois(20, 2, 9, 11) + torch.tensor([0, 1, 1, 1, 1]) / 1024
    compare_with_torchvision(backend, torch.randn(2, 96, 9, 11).to(dtype), rois, (7, 7), 1.0, 0, True, layout=layout)


@gathered
def test_over_a_thousand_rois_on_one_tile(backend):
    rois = random_rois(1100, 1, 6, 6) + torch.tensor([0, 1, 1, 1, 1]) / 1024
    compare_with_torchvision(backend, torch.randn(1, 16, 6, 6), rois, (2, 2), 1.0, 2, True)


@tuned_only
@pytest.mark.parametrize(("dtype", "layout"), [(torch.float16, "contiguous"), (torch.float32, "sliced")], ids=str)
@pytest.mark.parametrize(("size", "ratio"), [((7, 7), 2), ((7, 7), 0), ((5, 14), 0), ((5, 14), 3)], ids=str)
def test_teams_scatter_several_groups_of_channels(backend, dtype, layout, size, ratio):
    """With many columns of bins, one lane merges all the taps of a bin."""
    count = max(backend.sms, 7)
    input, rois = (
        torch.randn(2, 18, 19, 36).to(dtype),
        random_rois(count, 2, 19, 36) + torch.tensor([0, 1, 1, 1, 1]) / 1024,
    )
    with running("roi_align backward: teams"):
        compare_with_torchvision(backend, input, rois, size, 1.0, ratio, True, layout=layout)


@each_backward
def test_inverted_boxes_mirror_with_a_fixed_ratio(backend, backward):
    rois = torch.tensor([[0, 9.3, 8.2, 1.1, 0.7], [0, 1.2, 7.1, 6.3, 5.9]])
    with preferring(backward):
        compare_with_torchvision(backend, torch.randn(1, 16, 10, 12), rois, (2, 2), 1.0, 2, True)
    assert not ops.roi_align(backend(torch.randn(1, 16, 10, 12)), backend(rois), 2, 1.0, 0, True).any()


@pytest.mark.parametrize("pool_mode", ["avg", "max"])
@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("ratio", [0, 2])
def test_non_finite_boxes_give_zeros(backend, pool_mode, aligned, ratio):
    rois = torch.tensor([0.0, 1, 1, 5, 5]).repeat(12, 1)
    for row in range(12):
        rois[row, 1 + row % 4] = (NAN, INF, -INF)[row // 4]
    input, grad = backend(torch.ones(1, 16, 8, 8)), backend(torch.ones(12, 16, 2, 2))
    results = pool_and_spread(ops.roi_align, input, grad, backend(rois), 2, 1.0, ratio, aligned, pool_mode=pool_mode)
    assert not any(result.any() for result in results)


@pytest.mark.parametrize("pool_mode", ["avg", "max"])
@pytest.mark.parametrize("reach", [1e4, 1e9, 1e30])
def test_enormous_boxes_cost_no_more_than_the_map(backend, pool_mode, reach):
    """Sample by sample, these would never finish."""
    rois = backend([[0, -reach, -reach, reach, reach], [0, 0, 0, reach, reach]])
    input, grad = backend(torch.ones(1, 16, 8, 8)), backend(torch.ones(2, 16, 2, 2))
    output, grad_input = pool_and_spread(ops.roi_align, input, grad, rois, 2, 1.0, 0, True, pool_mode=pool_mode)
    corner = 1 if pool_mode == "max" else 81 / (reach / 2) ** 2  # samples 0 to 8 are inside
    assert output[1, 0].flatten().tolist() == pytest.approx([corner, 0, 0, 0], rel=1e-6, abs=1e-30)
    assert output.isfinite().all()
    assert grad_input.isfinite().all()


@pytest.mark.parametrize("index", [-1, 2, 1e20, NAN, INF])
def test_bad_image_index(backend, index):
    input, grad = backend(torch.ones(2, 16, 8, 8)), backend(torch.ones(2, 16, 2, 2))
    rois = backend([[1.9, 1, 1, 5, 5], [index, 1, 1, 5, 5]])
    if backend.is_cpu:
        with pytest.raises(ValueError, match="row 1 of boxes has batch index"):
            ops.roi_align(input, rois, 2)
        return
    output, grad_input = pool_and_spread(ops.roi_align, input, grad, rois, 2)
    assert output[0].eq(1).all()
    assert output[1].isnan().all()
    assert grad_input.sum((1, 2, 3)).tolist() == pytest.approx([0, 64])


@pytest.mark.parametrize("layout", ["contiguous", "channels_last"])
@each_backward
def test_non_finite_values_stay_in_their_bins(backend, layout, backward):
    input, grad = torch.ones(1, 16, 12, 12), torch.ones(1, 16, 2, 2)
    input[..., 0, :] = input[..., 0] = input[..., 9, 9] = grad[..., 1, 1] = INF
    rois = torch.tensor([[0, 2.3, 2.3, 10.3, 10.3]])
    exact = pool_and_spread(torchvision.ops.roi_align, input.double(), grad.double(), rois.double(), 2, 1.0, 2)
    with preferring(backward):
        results = pool_and_spread(
            ops.roi_align, relaid(backend(input), layout), backend(grad), backend(rois), 2, 1.0, 2
        )
    for got, want in zip(results, exact, strict=True):
        assert_rounded_from(got, want)


def test_max_ignores_nan_and_has_no_floor(backend):
    input = torch.full((1, 1, 4, 4), -1e30)
    input[0, 0, 0, 0] = NAN
    output = ops.roi_align(backend(input), backend([[0.0, 0, 0, 3, 3]]), 1, 1.0, 2, pool_mode="max")
    assert output.item() == pytest.approx(-1e30)


def test_max_keeps_the_gradient_of_a_winner_at_minus_one(backend):
    input, grad = backend([[[[5.0], [1.0], [1.0], [1.0]]]]), backend([[[[1.0]]]])
    _, grad_input = pool_and_spread(
        ops.roi_align, input, grad, backend([[0.0, -0.5, -3, 0.5, 5]]), 1, 1.0, 2, pool_mode="max"
    )
    assert grad_input.flatten().tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize("shape", [(2, 16, 8, 8), (2, 0, 8, 8), (2, 16, 0, 8)])
@pytest.mark.parametrize("count", [0, 2])
@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)
def test_empty_inputs(backend, shape, count, dtype):
    rois, grad = backend(torch.tensor([[0.0, 20, 20, 30, 30]]).repeat(count, 1)), torch.ones(count, shape[1], 2, 2)
    output, grad_input = pool_and_spread(
        ops.roi_align, backend(torch.ones(shape), dtype), backend(grad, dtype), rois, 2
    )
    assert (output.shape, grad_input.shape) == (grad.shape, shape)
    assert not output.any()
    assert not grad_input.any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_half_conversions_are_exact(backend, dtype):
    """The mean of two neighbouring numbers is a tie, so this tries every value and every rounding of one."""
    values = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)
    values = values[values.isfinite()]
    pairs = torch.stack([values[:-1], values[1:]], 1)[None, :, None]
    output = ops.roi_align(backend(pairs), backend([[0.0, 0, -0.5, 1, 0.5]]), 1, 1.0, 1)
    assert torch.equal(output.flatten().cpu(), (values[:-1].float() / 2 + values[1:].float() / 2).to(dtype))


def test_boxes_keep_their_own_precision(backend):
    input = backend((torch.arange(4096) % 2)[None, None, None], torch.float16)
    for dtype, x in ((torch.float32, 4000.25), (torch.float64, 4000 + 2**-14)):
        output = ops.roi_align(input, backend([[0, x - 0.5, -0.5, x + 0.5, 0.5]], dtype), 1, 1.0, 1)
        assert output.item() == x - 4000


def test_boxes_as_a_list(backend):
    input = backend(torch.arange(300.0).view(300, 1, 1, 1))
    boxes = [backend([[0, 0, 1, 1]] * (image % 2), torch.bfloat16).view(-1, 4) for image in range(300)]
    assert ops.roi_align(input, boxes, 1).flatten().tolist() == list(range(1, 300, 2))
    assert ops.roi_align(input, [], 1).shape == (0, 1, 1, 1)


@pytest.mark.parametrize("pool_mode", ["avg", "max"])
def test_first_and_second_derivatives(device, pool_mode):
    input = torch.randn(2, 2, 5, 6, dtype=torch.float64, device=device, requires_grad=True)
    rois = torch.tensor([[0, 0.3, 1.1, 4.2, 3.4], [1, 1.1, 0.3, 5.7, 4.6]], device=device)

    def pool(input):
        return ops.roi_align(input, rois, (2, 3), 1.0, 2, pool_mode=pool_mode)

    assert torch.autograd.gradcheck(pool, input, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(pool, input, nondet_tol=1e-12)


@pytest.mark.usefixtures("deterministic")
@pytest.mark.parametrize("pool_mode", ["avg", "max"])
@pytest.mark.parametrize("channels", [3, 40])
def test_deterministic_backward(backend, pool_mode, channels):
    count = 12 if backend.is_emulator else 400
    tensors = (torch.randn(2, channels, 9, 11), torch.randn(count, channels, 2, 2), random_rois(count, 2, 9, 11))

    def gradient():
        return pool_and_spread(ops.roi_align, *map(backend, tensors), 2, 1.0, 2, pool_mode=pool_mode)[1]

    first = gradient()
    assert all(torch.equal(first, gradient()) for _ in range(3))
    torch.use_deterministic_algorithms(False)
    torch.testing.assert_close(first, gradient(), rtol=1e-4, atol=1e-4)


def test_the_cpu_gives_the_same_bits_on_any_number_of_threads():
    tensors = (torch.randn(1, 12, 40, 40), torch.randn(300, 12, 7, 7), random_rois(300, 1, 40, 40))
    results = []
    for threads in (1, 7, 2):
        torch.set_num_threads(threads)
        results.append(pool_and_spread(ops.roi_align, *tensors, 7))
    assert all(torch.equal(a, b) for result in results[1:] for a, b in zip(result, results[0], strict=True))


@pytest.mark.gpu
@pytest.mark.parametrize(
    "shape",
    [(70_000, 16, 4, 4), (9, 64, 2048, 2048), (1, 520, 2048, 2048)],
    ids=["batch over 65535", "over 2**31 elements", "over 2**31 in one image"],
)
@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.xdist_group("huge")
def test_large_inputs(shape, layout):
    input = torch.empty(shape, dtype=torch.float16, device="cuda", memory_format=layout).fill_(0)
    input[-1, :, -4:, -4:] = patch = torch.randn(1, shape[1], 4, 4, device="cuda").half()
    grad = torch.randn(1, shape[1], 2, 2, device="cuda").half()
    small = torch.tensor([[0, 0.25, 0.25, 3.25, 3.25]], device="cuda")
    far = small + torch.tensor([shape[0] - 1] + [shape[2] - 4] * 4, device="cuda")
    exact = pool_and_spread(torchvision.ops.roi_align, patch.double(), grad.double(), small.double(), 2, 1.0, 2)
    output, grad_input = pool_and_spread(ops.roi_align, input, grad, far, 2, 1.0, 2)
    assert_rounded_from(output, exact[0])
    assert_rounded_from(grad_input[-1:, :, -4:, -4:], exact[1])
    grad_input[-1, :, -4:, -4:] = 0
    assert not grad_input.any()
    del input, grad_input
    torch.cuda.empty_cache()


@pytest.mark.gpu
@pytest.mark.xdist_group("huge")
def test_output_of_over_2_to_the_31_elements():
    input = torch.randn(1, 256, 8, 8, device="cuda").half().requires_grad_()
    rois = torch.tensor([[0, 1.25, 1.25, 6.5, 6.5]], device="cuda").repeat(43_000, 1)
    output = ops.roi_align(input, rois, 14)
    grad = torch.zeros_like(output)
    grad[-1] = torch.randn_like(grad[-1])
    exact = pool_and_spread(torchvision.ops.roi_align, input.double(), grad[-1:].double(), rois[:1].double(), 14)
    assert_rounded_from(output[-1:], exact[0])
    assert_rounded_from(torch.autograd.grad(output, input, grad)[0], exact[1])
    del output, grad
    torch.cuda.empty_cache()
