"""nms_rotated, and the kinds of suppression that only the runtime offers."""

import math

import pytest
import torch
import torchvision
from hypothesis import given, settings
from hypothesis import strategies as st

from jitops import ops
from ops.nms.cases import NMS_LEGACY, SOFT_NMS
from support import reference
from support.backends import FLOAT_DTYPES, relaid, without_generic
from support.rotated import crowded_boxes, hard_pairs

NAN, INF = math.nan, math.inf
HARD, LINEAR, GAUSSIAN = range(3)


def greedily(boxes, scores, threshold, labels=None, clockwise=True):
    """From every pair's overlap, which test_box_iou_rotated.py checks."""
    wide = boxes.numpy() if boxes.dtype == torch.float64 else boxes.float().numpy()
    suppresses = torch.from_numpy(ops.box_iou_rotated(wide, wide, clockwise=clockwise)) > threshold
    if labels is not None:
        suppresses &= labels[:, None] == labels
    kept, gone = [], torch.zeros(len(boxes), dtype=torch.bool)
    for index in scores.argsort(descending=True, stable=True).tolist():
        if not gone[index]:
            kept.append(index)
            gone |= suppresses[index]
    return kept


@without_generic
@reference.cases("nms_rotated")
def test_rotated_reference(backend, case):
    labels = backend(case.labels) if hasattr(case, "labels") else None
    keep = ops.nms_rotated(backend(case.boxes), backend(case.scores), labels=labels, **case.params)
    assert torch.equal(keep.cpu(), case.keep)


@without_generic
@reference.reports("nms_rotated")
def test_rotated_reported(backend, report):
    reference.assert_reported(ops.nms_rotated(**reference.reported_inputs(report, backend), **report["params"]), report)


@without_generic
@settings(max_examples=20)
@given(
    seed=st.integers(0, 2**31),
    count=st.integers(0, 120),
    threshold=st.sampled_from([-0.5, 0, 0.1, 0.5, 1]),
    dtype=st.sampled_from(FLOAT_DTYPES),
    layout=st.sampled_from(["contiguous", "sliced", "transposed"]),
    labelled=st.booleans(),
    clockwise=st.booleans(),
)
def test_rotated_is_greedy(backend, seed, count, threshold, dtype, layout, labelled, clockwise):
    torch.manual_seed(seed)
    boxes, scores = crowded_boxes(count).to(dtype), torch.randint(-8, 8, (count,)) / 4
    labels = torch.randint(3, (count,), dtype=torch.int32) if labelled else None
    options = {"labels": backend(labels) if labelled else None, "clockwise": clockwise}
    keep = ops.nms_rotated(relaid(backend(boxes), layout), backend(scores), threshold, **options)
    assert (keep.dtype, keep.tolist()) == (torch.int64, greedily(boxes, scores, threshold, labels, clockwise))


@without_generic
@pytest.mark.parametrize("threshold", [0.05, 0.7])
def test_rotated_hard_pairs_in_several_chunks(backend, threshold):
    """On a GPU, enough for a merged sort."""
    boxes = torch.cat(hard_pairs(4500 if backend.device == "cuda" else 550))
    scores = torch.rand(len(boxes))
    assert ops.nms_rotated(backend(boxes), backend(scores), threshold).tolist() == greedily(boxes, scores, threshold)


@without_generic
def test_rotated_boxes_that_overlap_nothing_are_kept(backend):
    boxes = [[NAN, 0, 4, 4, 0], [0, 0, 4, 4, 1], [0, 0, INF, 4, 0], [0, 0, 4, 4, INF], [0, 0, 0, 4, 1], [0, 0, 4, 4, 1]]
    assert ops.nms_rotated(backend(boxes), backend(-torch.arange(6.0)), 0).tolist() == [0, 1, 2, 3, 4]


def test_rotated_in_torchs_machinery_and_numpy(device):
    tensors = [each.to(device) for each in (crowded_boxes(30, 20), torch.rand(30), torch.arange(30) % 2)]
    torch.library.opcheck(torch.ops.jitops.nms_rotated, (*tensors[:2], 0.25, tensors[2], False))

    def survivors(boxes, scores, labels):
        return boxes[ops.nms_rotated(boxes, scores, 0.25, labels=labels)]

    torch.compiler.reset()
    with torch._dynamo.config.patch(capture_dynamic_output_shape_ops=True), torch.autocast(device, torch.bfloat16):
        compiled = torch.compile(survivors, fullgraph=True, dynamic=True, backend="aot_eager")(*tensors)
    assert compiled.tolist() == survivors(*(each.cpu().numpy() for each in tensors)).tolist()


def test_bad_arguments():
    boxes, scores = torch.ones(2, 4), torch.ones(2)
    for message, call in [
        (r"nms_rotated: boxes must have shape \[N, 5\]", lambda: ops.nms_rotated(boxes, scores, 0.5)),
        ("nms_rotated: iou_threshold must be a number", lambda: ops.nms_rotated(torch.ones(2, 5), scores, NAN)),
        ("soft_nms: sigma must be positive", lambda: SOFT_NMS(boxes, scores, 0.3, 0.0, 0.1, GAUSSIAN)),
        ("soft_nms: min_score must be a number", lambda: SOFT_NMS(boxes, scores, 0.3, 0.5, NAN)),
        ("soft_nms: method must be between 0 and 2", lambda: SOFT_NMS(boxes, scores, 0.3, 0.5, 0.1, 3)),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


@without_generic
@reference.cases("nms_legacy")
def test_legacy_reference(backend, case):
    dets = backend(torch.cat([case.boxes, case.scores[:, None]], 1))
    assert torch.equal(NMS_LEGACY(dets[:, :4], dets[:, 4], case.params["iou_threshold"]).cpu(), case.keep)


@without_generic
def test_legacy_in_several_chunks(backend):
    corner = torch.randint(200, (1200, 2))
    boxes, scores = torch.cat([corner, corner + torch.randint(24, (1200, 2))], 1).float(), torch.rand(1200)
    expected = torchvision.ops.nms(boxes + torch.tensor([0, 0, 1, 1]), scores, 0.25)
    assert NMS_LEGACY(backend(boxes), backend(scores), 0.25).tolist() == sorted(expected.tolist())


@without_generic
@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_legacy_at_the_threshold(backend, dtype):
    boxes, scores = backend([[0, 0, 2, 0], [0, 0, 9, 0], [20, 0, 21, 1]], dtype), backend([1.0, 3, 2])
    assert NMS_LEGACY(boxes, scores, 0.3, False).tolist() == [0, 1, 2]
    assert NMS_LEGACY(boxes, scores, 0.3, True).tolist() == [1, 2]
    assert NMS_LEGACY(boxes, scores, 0.3000001, True).tolist() == [0, 1, 2]
    assert NMS_LEGACY(boxes, scores, 0.0, True).tolist() == [1]


@without_generic
@reference.cases("soft_nms")
def test_soft_reference(backend, case):
    params = case.params | {"method": ["naive", "linear", "gaussian"].index(case.params["method"])}
    settings = [params[name] for name in ("iou_threshold", "sigma", "min_score", "method", "offset")]
    keep, dets = SOFT_NMS(relaid(backend(case.boxes), "transposed"), relaid(backend(case.scores), "sliced"), *settings)
    assert torch.equal(keep.cpu(), case.keep)
    reference.assert_matches(dets, case.output, case)


@without_generic
@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
@pytest.mark.parametrize("method", [HARD, LINEAR, GAUSSIAN])
def test_soft_ties_and_empty_boxes(backend, dtype, method):
    boxes, scores = backend(torch.ones(5, 4), dtype), backend([0.5, 0.5, 1, 0.5, 0.5], dtype)
    keep, dets = SOFT_NMS(boxes, scores, 0.3, 0.5, 0.1, method)
    assert keep.tolist() == [2, 0, 1, 3, 4]
    assert torch.equal(dets, torch.cat([boxes, scores[keep, None]], 1))
    assert [each.shape for each in SOFT_NMS(boxes[:0], scores[:0])] == [(0,), (0, 5)]
