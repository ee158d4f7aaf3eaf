import math
from contextlib import nullcontext

import pytest
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, relaid, running, without_generic

pytestmark = without_generic
NAN, INF = math.nan, math.inf


def crowded_boxes(count, field=60):
    """On whole pixels, so that equal boxes and exact ratios are common."""
    corner = torch.randint(-10, field, (count, 2))
    return torch.cat([corner, corner + torch.randint(0, 24, (count, 2))], 1).float()


def passing_score_threshold(case):
    """mmcv's wrapper filters by score before nms, and truncates after it."""
    least = case.params["score_threshold"]
    return torch.where(case.scores > least)[0] if least > 0 else torch.arange(len(case.scores))


def assert_keeps(keep, case):
    assert torch.equal(keep[: case.params["max_num"]] if case.params["max_num"] > 0 else keep, case.keep)


@reference.cases("nms")
def test_reference(backend, case):
    passing = passing_score_threshold(case)
    boxes, scores = backend(case.boxes[passing]), backend(case.scores[passing])
    assert_keeps(
        passing[ops.nms(boxes, scores, case.params["iou_threshold"], offset=case.params["offset"]).cpu()], case
    )


@reference.reports("nms")
def test_reported(backend, report):
    reference.assert_reported(ops.nms(**reference.reported_inputs(report, backend), **report["params"]), report)


@settings(max_examples=25)
@given(
    seed=st.integers(0, 2**31),
    count=st.integers(0, 150),
    threshold=st.sampled_from([-0.5, 0, 0.25, 0.5, 0.75, 1]),
    offset=st.integers(0, 1),
    dtypes=st.tuples(st.sampled_from(FLOAT_DTYPES), st.sampled_from(FLOAT_DTYPES)),
    layout=st.sampled_from(["contiguous", "sliced", "transposed", "misaligned"]),
)
def test_agrees_with_torchvision(backend, seed, count, threshold, offset, dtypes, layout):
    torch.manual_seed(seed)
    boxes, scores = crowded_boxes(count), torch.randint(-8, 8, (count,)) / 4
    expected = torchvision.ops.nms(boxes + torch.tensor([0, 0, offset, offset]), scores, threshold)
    given_scores = relaid(backend(scores, dtypes[1]), "sliced")
    keep = ops.nms(relaid(backend(boxes, dtypes[0]), layout), given_scores, threshold, offset=offset)
    assert keep.dtype == torch.int64
    assert keep.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("count", "dtype"), [(1024, torch.float32), (1025, torch.float64), (8230, torch.float32)], ids=str
)
def test_several_chunks_and_a_merged_sort(backend, count, dtype):
    boxes, scores = crowded_boxes(count), torch.rand(count).round(decimals=3)
    keep = ops.nms(backend(boxes, dtype), backend(scores, dtype), 0.5)
    assert keep.tolist() == torchvision.ops.nms(boxes, scores, 0.5).tolist()


def test_a_chain_keeps_every_other_box(backend):
    left = torch.arange(1100.0)[:, None]
    boxes = left * torch.tensor([1, 0, 1, 0]) + torch.tensor([0, 0, 4, 1])
    assert ops.nms(backend(boxes), backend(-left[:, 0]), 0.5).tolist() == list(range(0, 1100, 2))


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_order_of_unusual_scores(backend, dtype):
    scores = [-0.0, -INF, 0.0, NAN, 1.0, INF, -NAN, -1.0, -0.0]
    boxes = torch.arange(9.0)[:, None] * 2 + torch.tensor([0, 0, 1, 1])
    assert ops.nms(backend(boxes), backend(scores, dtype), 0.5).tolist() == [3, 6, 5, 4, 0, 2, 8, 7, 1]


def test_float64_scores_are_not_rounded(backend):
    assert ops.nms(backend([[0.0, 0, 1, 1]] * 2), backend([1, 1 + 1e-12], torch.float64), 0.5).tolist() == [1]


def test_the_threshold_has_the_precision_of_the_boxes(backend):
    boxes, scores = [[0.0, 0, 10, 1], [0, 0, 3, 1]], backend([2.0, 1.0])
    assert ops.nms(backend(boxes), scores, 0.3).tolist() == [0, 1]
    assert ops.nms(backend(boxes, torch.float64), scores, 0.3 - 1e-12).tolist() == [0]


def test_non_finite_boxes_neither_suppress_nor_are_suppressed(backend):
    boxes = [[NAN, 0, 4, 4], [0, 0, 4, 4], [0, 0, 4, NAN], [-INF, -INF, INF, INF], [-INF, -INF, INF, INF], [0, 0, 4, 4]]
    assert ops.nms(backend(boxes), backend(-torch.arange(6.0)), 0.5).tolist() == [0, 1, 2, 3, 4]


def test_every_place_in_a_long_sort(backend):
    """Apart, so that all are kept; on a GPU, enough for two rounds of merging."""
    count = 140_000 if backend.device == "cuda" else 1500
    boxes = torch.arange(count)[:, None] * 2.0 + torch.tensor([0, 0, 1, 1])
    scores = torch.rand(count).round(decimals=4)
    assert torch.equal(
        ops.nms(backend(boxes), backend(scores), 0.5).cpu(), scores.argsort(descending=True, stable=True)
    )


def label_by_label(boxes, scores, labels, threshold):
    kept = torch.zeros(len(boxes), dtype=torch.bool)
    for label in labels.unique():
        (members,) = torch.where(labels == label)
        kept[members[torchvision.ops.nms(boxes[members], scores[members], threshold)]] = True
    order = scores.argsort(descending=True, stable=True)
    return order[kept[order]].tolist()


@reference.cases("batched_nms")
def test_batched_reference(backend, case):
    params = case.params
    passing = passing_score_threshold(case)
    boxes = case.boxes + torch.tensor([0, 0, 1, 1]) * params["offset"]
    labels = case.labels * (not params["class_agnostic"])
    keep = ops.batched_nms(*(backend(each[passing]) for each in (boxes, case.scores, labels)), params["iou_threshold"])
    assert_keeps(passing[keep.cpu()], case)


@reference.reports("batched_nms")
def test_batched_reported(backend, report):
    reference.assert_reported(ops.batched_nms(**reference.reported_inputs(report, backend), **report["params"]), report)


@pytest.mark.parametrize(("count", "labels"), [(0, [0]), (200, [-1, 7]), (1100, [0, 2**32, 2**62])], ids=str)
def test_only_equal_labels_interact(backend, count, labels):
    boxes, scores = crowded_boxes(count), torch.rand(count).round(decimals=2)
    idxs = torch.tensor(labels, dtype=torch.int8 if min(labels) < 0 else torch.int64)[
        torch.randint(len(labels), (count,))
    ]
    keep = ops.batched_nms(backend(boxes), backend(scores), relaid(backend(idxs), "sliced"), 0.5)
    assert keep.tolist() == label_by_label(boxes, scores, idxs, 0.5)


@pytest.mark.parametrize(("count", "max_output"), [(0, 3), (90, 0), (90, 7), (90, 200), (1100, 5), (1100, 1100)])
@pytest.mark.parametrize("labels", [1, 3])
def test_padded(backend, count, max_output, labels):
    boxes, scores, idxs = crowded_boxes(count), torch.rand(count), torch.randint(labels, (count,))
    expected = label_by_label(boxes, scores, idxs, 0.25)[:max_output]
    keep, kept = ops.nms_padded(
        backend(boxes), backend(scores), 0.25, max_output, idxs=backend(idxs) if labels > 1 else None
    )
    assert (kept.shape, kept.item()) == ((), len(expected))
    assert keep.tolist() == expected + [-1] * (max_output - len(expected))


@pytest.mark.parametrize("scale", [1e-21, 1e-3, 1, 1e17])
@pytest.mark.parametrize("threshold", [2**-24, 0.5, 1 - 2**-10])
def test_the_quick_rejection_never_changes_the_answer(backend, scale, threshold):
    """Pairs that share three sides, with overlaps on either side of the threshold."""
    count = 100
    shares = threshold * (1 + torch.linspace(-1e-3, 1e-3, count))
    whole = torch.stack(
        [torch.zeros(count), torch.arange(count) * 2.0, torch.ones(count), torch.arange(count) * 2.0 + 1], 1
    )
    part = whole.clone()
    part[:, 2] = shares
    boxes, scores = torch.cat([part, whole]) * scale, -torch.arange(2.0 * count)
    assert (
        ops.nms(backend(boxes), backend(scores), threshold).tolist()
        == torchvision.ops.nms(boxes, scores, threshold).tolist()
    )


@pytest.mark.parametrize(
    ("count", "labels"),
    [
        (1, [0]),
        (700, [-1, 5, 256, 2**40, 0]),
        (5000, range(-10, 700, 3)),
        (5000, [7] * 9 + list(range(71))),
        (700, [3]),
        (1400, [3, 254]),
    ],
    ids=[
        "one box",
        "labels that share buckets",
        "many labels",
        "one large bucket",
        "one label",
        "two labels in the only bucket",
    ],
)
def test_labels_divide_the_work(backend, count, labels):
    boxes, scores = crowded_boxes(count, 30), torch.randint(500, (count,)) / 4
    idxs = torch.tensor(labels)[torch.randint(len(labels), (count,))]
    apart = boxes.double() + 100 * idxs.unique(return_inverse=True)[1][:, None]
    with nullcontext() if backend.is_cpu else running("nms with labels: buckets"):
        keep = ops.batched_nms(backend(boxes), backend(scores), backend(idxs), 0.25)
    assert torch.equal(keep.cpu(), torchvision.ops.nms(apart, scores.double(), 0.25))
