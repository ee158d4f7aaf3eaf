import functools
import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from jitops import ops
from ops.box_iou_rotated.cases import SORT_VERTICES
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid, without_generic
from support.rotated import corners_of, cross, crowded_boxes, exact_overlap, hard_pairs, ratio

NAN, INF = math.nan, math.inf
modes = pytest.mark.parametrize("mode", ["iou", "iof"])
aligned_iou = functools.partial(ops.box_iou_rotated, aligned=True)


def with_gradients(function, first, second, grad, **options):
    boxes = first.detach().requires_grad_(), second.detach().requires_grad_()
    output = function(*boxes, **options)
    return output, *torch.autograd.grad(output, boxes, grad)


def assert_exact(got, want):
    assert ((got >= 0) & (got <= 1)).all()
    torch.testing.assert_close(got.double(), want.to(got.device), rtol=0, atol=1e-4)


@reference.cases("box_iou_rotated")
def test_reference(backend, case):
    output = ops.box_iou_rotated(backend(case.boxes1), backend(case.boxes2), **case.params)
    reference.assert_matches(output, case.output, case)


@reference.reports("box_iou_rotated")
def test_reported(backend, report):
    output = ops.box_iou_rotated(**reference.reported_inputs(report, backend), **report["params"])
    reference.assert_reported(output, report)


@settings(max_examples=20)
@given(seed=st.integers(0, 2**31), mode=st.sampled_from(["iou", "iof"]))
def test_hard_pairs_agree_with_shapely(seed, mode):
    """So does the reference that the other tests use."""
    shapely = pytest.importorskip("shapely")
    torch.manual_seed(seed)
    first, second = (boxes.double() for boxes in hard_pairs(1000))
    polygons = [shapely.polygons(corners_of(boxes, first[:, :2]).numpy()) for boxes in (first, second)]
    want = ratio(torch.from_numpy(shapely.area(shapely.intersection(*polygons))), first, second, mode)
    assert_exact(aligned_iou(first.float(), second.float(), mode), want)
    assert_exact(aligned_iou(first, second, mode), want)
    torch.testing.assert_close(exact_overlap(first, second, mode), want, rtol=0, atol=1e-5)


@modes
def test_hard_pairs_among_all_pairs(backend, mode):
    """The quick rejection loses none of them, and both forms give the CPU's bits."""
    first, second = hard_pairs(300)
    output = ops.box_iou_rotated(backend(first), backend(second), mode).cpu()
    assert_exact(output.diagonal(), exact_overlap(first, second, mode))
    rows, columns = first.repeat_interleave(300, 0), second.repeat(300, 1)
    assert torch.equal(output.flatten(), aligned_iou(backend(rows), backend(columns), mode).cpu())
    assert torch.equal(output, ops.box_iou_rotated(first, second, mode))


@pytest.mark.gpu
@modes
def test_a_million_hard_pairs(mode):
    first, second = (boxes.cuda() for boxes in hard_pairs(1_000_000))
    output = aligned_iou(first, second, mode)
    chunks = list(zip(first.split(20_000), second.split(20_000), strict=True))
    assert_exact(output, torch.cat([exact_overlap(*chunk, mode) for chunk in chunks]))
    assert torch.equal(output, torch.cat([ops.box_iou_rotated(*chunk, mode).diagonal().clone() for chunk in chunks]))
    assert torch.equal(output.cpu(), aligned_iou(first.cpu(), second.cpu(), mode))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
@pytest.mark.parametrize(
    ("rows", "columns", "layout"), [(33, 130, "sliced"), (70, 3, "transposed"), (2, 0, "contiguous")], ids=str
)
def test_types_and_layouts(backend, dtype, rows, columns, layout):
    first, second = crowded_boxes(rows, 30).to(dtype), crowded_boxes(columns, 30)
    output = ops.box_iou_rotated(relaid(backend(first), layout), relaid(backend(second), layout), clockwise=False)
    mirror = torch.tensor([1, 1, 1, 1, -1])
    assert output.dtype == dtype
    assert_rounded_from(output, exact_overlap(first[:, None] * mirror, second * mirror), atol=1e-5)


def test_plain_cases_are_exact(backend):
    boxes = crowded_boxes(50)
    inner, apart = boxes * torch.tensor([1, 1, 0.05, 0.05, 3]), boxes.clone()
    apart[:, :2] += 1.001 * boxes[:, 2:3] * torch.cat([boxes[:, 4:].cos(), boxes[:, 4:].sin()], 1)
    for other, mode, expected in ((boxes, "iou", 1), (inner, "iof", 1), (apart, "iou", 0)):
        assert ops.box_iou_rotated(backend(other), backend(boxes), mode).diagonal().eq(expected).all()


@pytest.mark.parametrize("scale", [1e-7, 1e14, 1e19, 1e37])
def test_scale_changes_nothing(backend, scale):
    first, second = crowded_boxes(40, 15), crowded_boxes(40, 15)
    factor = torch.tensor([scale] * 4 + [1])
    output = ops.box_iou_rotated(backend(first * factor), backend(second * factor))
    assert_exact(output, exact_overlap(first[:, None], second))


def test_boxes_that_overlap_nothing(backend):
    box = torch.tensor([1.0, 2, 3, 4, 5])
    odd = torch.cat([box.repeat(5, 1).fill_diagonal_(value) for value in (NAN, INF, -INF)])
    flat = torch.tensor(
        [[1, 2, 0, 4, 5], [1, 2, -3, -4, 5], [1, 2, 3, -4, 5], [1, 2, 1e-8, 1e-8, 0], [1, 2, 3, 4, 1e30]]
    )
    odd = backend(torch.cat([odd, flat]))
    usual = backend(box).expand_as(odd)
    for mode in ("iou", "iof"):
        assert not ops.box_iou_rotated(odd, torch.cat([odd, usual]), mode).any()
        assert not any(each.any() for each in with_gradients(aligned_iou, odd, usual, usual[:, 0], mode=mode))


@without_generic
@reference.cases("diff_iou_rotated_2d")
def test_reference_gradients(backend, case):
    grad = getattr(case, "grad_output", torch.ones_like(case.output))
    results = with_gradients(aligned_iou, *(backend(each.flatten(0, 1)) for each in (case.boxes1, case.boxes2, grad)))
    assert_matches_diff_iou(results, case)


def assert_matches_diff_iou(results, case):
    for got, name in zip(results, ("output", "grad_boxes1", "grad_boxes2"), strict=True):
        assert got.isfinite().all()
        if hasattr(case, name):
            reference.assert_matches(got, getattr(case, name).flatten(0, 1), case)


@without_generic
@modes
@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_gradients(backend, mode, dtype):
    first, second, grad = crowded_boxes(60, 15).to(dtype), crowded_boxes(60, 15), torch.randn(60).to(dtype)
    mirror = torch.tensor([1, 1, 1, 1, -1])
    exact = with_gradients(
        lambda a, b: exact_overlap(a * mirror, b * mirror, mode), first.double(), second.double(), grad.double()
    )
    tensors = [relaid(backend(each), "sliced") for each in (first, second, grad)]
    results = with_gradients(aligned_iou, *tensors, mode=mode, clockwise=False)
    assert [each.dtype for each in results] == [dtype, dtype, torch.float32]
    for got, want in zip(results, exact, strict=True):
        assert_rounded_from(got, want, atol=1e-5)


def test_gradients_where_there_is_no_derivative(device):
    first, second = (boxes.to(device) for boxes in hard_pairs(5000))
    grad = torch.ones(5000, device=device)
    assert all(each.isfinite().all() for each in with_gradients(aligned_iou, first, second, grad))
    boxes = crowded_boxes(5000).to(device)
    assert with_gradients(aligned_iou, boxes, boxes, grad)[1][:, :2].abs().max() < 1e-6


def test_missing_derivatives_raise():
    boxes = crowded_boxes(3).requires_grad_()
    with pytest.raises(NotImplementedError, match="box_iou_rotated: this operator has no derivative"):
        ops.box_iou_rotated(boxes, boxes).sum().backward()
    (grad,) = torch.autograd.grad(aligned_iou(boxes, boxes + 1).sum(), boxes, create_graph=True)
    with pytest.raises(NotImplementedError, match="has no derivative"):
        grad.sum().backward()


def test_bad_arguments():
    boxes = crowded_boxes(3)
    for error, message, arguments in [
        (ValueError, "mode must be 'iou' or 'iof'", (boxes, boxes, "giou")),
        (ValueError, r"boxes2 must have shape \[K, 5\]", (boxes, boxes[:, :4])),
        (ValueError, r"boxes2 must have shape \[M, 5\] with M = 3", (boxes, boxes[:2], "iou", True)),
        (TypeError, "boxes1 must be float16", (boxes.int(), boxes)),
    ]:
        with pytest.raises(error, match=f"^box_iou_rotated.*: {message}"):
            ops.box_iou_rotated(*arguments)


def test_torchs_machinery_and_numpy(device):
    def losses(first, second):
        return aligned_iou(first, second) + ops.box_iou_rotated(first.detach(), second.detach()).amax(1)

    torch.compiler.reset()
    compiled = torch.compile(losses, fullgraph=True, dynamic=True, backend="aot_eager")
    for count in (7, 12):
        tensors = [each.to(device) for each in (crowded_boxes(count, 9), crowded_boxes(count, 9), torch.randn(count))]
        with torch.autocast(device, torch.bfloat16):
            results = with_gradients(compiled, *tensors)
        torch.testing.assert_close(results, with_gradients(losses, *tensors))
    first, second, grad = tensors
    on_host = ops.box_iou_rotated(first.cpu().numpy(), second.cpu().numpy())
    assert (on_host == ops.box_iou_rotated(first, second).cpu().numpy()).all()
    torch.library.opcheck(torch.ops.jitops.box_iou_rotated, (first, second[:5].half(), True))
    torch.library.opcheck(torch.ops.jitops.box_iou_rotated_aligned_backward, (grad, first, second.double()))
    torch.library.opcheck(torch.ops.jitops.box_iou_rotated_aligned, (first.requires_grad_(), second.requires_grad_()))


@pytest.mark.gpu
@pytest.mark.xdist_group("huge")
def test_over_2_to_the_31_pairs():
    first, second = crowded_boxes(33_000, 900).half().cuda(), crowded_boxes(66_000, 900).half().cuda()
    assert torch.equal(
        ops.box_iou_rotated(first, second)[-40:].cpu(), ops.box_iou_rotated(first[-40:].cpu(), second.cpu())
    )
    torch.cuda.empty_cache()


def iou_by_sorting(first, second):
    """What mmcv's Python code does around the sort: it lists 8 corners and 16 crossings, and sums the area."""
    a, b = corners_of(first, first[:, :2].detach()), corners_of(second, first[:, :2].detach())
    side_a, side_b = (a.roll(-1, 1) - a)[:, :, None], (b.roll(-1, 1) - b)[:, None]
    gap, slant = b[:, None] - a[:, :, None], cross(side_a, side_b)
    parallel = slant.abs() < 1e-9
    on_a, on_b = (cross(gap, side) / torch.where(parallel, 1, slant) for side in (side_b, side_a))
    crosses = ~parallel & (on_a > 0) & (on_a < 1) & (on_b > 0) & (on_b < 1)
    crossings = (a[:, :, None] + on_a[..., None] * side_a) * crosses[..., None]
    inside = (cross(side_b, -gap) > -1e-9).all(2), (cross(side_a, gap) > -1e-9).all(1)
    points, mask = torch.cat([a, b, crossings.flatten(1, 2)], 1), torch.cat([*inside, crosses.flatten(1)], 1)
    mean = (points * mask[..., None]).sum(1, keepdim=True) / mask.sum(1).clamp(min=1)[:, None, None]
    order = SORT_VERTICES((points - mean).detach().float()[None], mask[None])[0]
    ring = points.gather(1, order.long()[..., None].expand(-1, -1, 2))
    return ratio(cross(ring[:, :-1], ring[:, 1:]).sum(1) / 2, first, second, "iou")


@without_generic
@reference.cases("diff_iou_rotated_2d")
def test_sorted_vertices_give_mmcvs_results(backend, case):
    grad = getattr(case, "grad_output", torch.ones_like(case.output))
    tensors = [backend(each.flatten(0, 1).double()) for each in (case.boxes1, case.boxes2, grad)]
    assert_matches_diff_iou([each.to(grad.dtype) for each in with_gradients(iou_by_sorting, *tensors)], case)


@without_generic
def test_order_of_vertices(backend):
    square = [[1, -1], [-1, -1], [1, 1], [-1, 1]]
    octagon = [[2, 0], [1.5, 1.5], [0, 2], [-1.5, 1.5], [-2, 0], [-1.5, -1.5], [0, -2], [1.5, -1.5]]
    expectations = [
        (square * 2, [2, 3, 1, 0, 2, 8, 8, 8, 8]),  # identical boxes
        ([[-1, 0], [0, -1], [1, 0]], [2, 0, 1, 2, 8, 8, 8, 8, 8]),  # level with the mean
        (square[:2], [8] * 9),
        ([*octagon, [1.75, 0.75]], [0, 1, 2, 3, 4, 5, 6, 7, 0]),  # one too many, which lies on a side
        (square * 6, [2, 3, 1, 0, 2, 2, 2, 2, 2]),  # nothing is masked out
    ]
    vertices = torch.stack([torch.tensor(points + [[NAN, NAN]] * (24 - len(points))) for points, _ in expectations])
    vertices = backend(vertices.float())[:, None]
    order = SORT_VERTICES(relaid(vertices, "sliced"), ~vertices[..., 0].isnan())
    assert (order.dtype, order[:, 0].tolist()) == (torch.int32, [expected for _, expected in expectations])
