import math

import pytest
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, relaid, without_generic

pytestmark = without_generic
NAN, INF = math.nan, math.inf


def crowded_boxes(count, field=60):
    """On whole pixels, so that equal boxes and exact ratios are common."""
    corner = torch.randint(-10, field, (count, 2))
    return torch.cat([corner, corner + torch.randint(0, 24, (count, 2))], 1).float()


@reference.cases("nms")
def test_reference(backend, case):
    # mmcv's wrapper filters by score before nms, and truncates after it.
    params = case.params
    passing = torch.arange(len(case.scores))
    if params["score_threshold"] > 0:
        passing = passing[case.scores > params["score_threshold"]]
    boxes, scores = backend(case.boxes[passing]), backend(case.scores[passing])
    keep = passing[ops.nms(boxes, scores, params["iou_threshold"], offset=params["offset"]).cpu()]
    assert torch.equal(keep[: params["max_num"]] if params["max_num"] > 0 else keep, case.keep)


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
