import ctypes

import numpy as np
import pytest

from jitops import ops
from support import c_api
from support.c_api import call, view

INPUT = np.random.default_rng(0).normal(size=(1, 2, 6, 6)).astype("float32")
ROIS = np.array([[0, 1, 1, 5, 4]], "float32")
VALUE_ERROR, TYPE_ERROR, MEMORY_ERROR = 1, 2, 6


def pool_into(output, input=None, **host):
    call("roi_align", [input or view(INPUT), view(ROIS), 2, 3], output, **host)


def test_the_callers_output_keeps_its_strides():
    memory = np.full((1, 2, 2, 6), np.nan, "float32")
    pool_into(view(memory[..., ::-2]))
    np.testing.assert_array_equal(memory[..., ::-2], ops.roi_align(INPUT, ROIS, (2, 3)))
    assert np.isnan(memory[..., ::2]).all()


def test_nms_lowers_the_callers_shape():
    boxes, scores, keep = (
        np.array([[0.0, 0, 4, 4], [0, 0, 4, 5], [9, 9, 10, 10]]),
        np.array([1.0, 3, 2]),
        np.zeros(3, "int64"),
    )
    output = view(keep)
    call("nms", [view(boxes), view(scores), 0.5], output)
    assert keep[: output.shape[0]].tolist() == [1, 2]


def test_a_shorter_host_is_not_read_past_its_size():
    output = np.zeros((1, 2, 2, 3), "float32")
    with pytest.raises(c_api.StatusError, match="pass a tensor for output"):
        pool_into(None, size=c_api.Host.allocate_output.offset, allocate_output=1)
    pool_into(view(output), size=ctypes.sizeof(c_api.Host) + 64)
    assert output.any()


def changed(tensor, **fields):
    for name, value in fields.items():
        setattr(tensor, name, value)
    return tensor


OUTPUT = np.zeros((1, 2, 2, 3), "float32")
HALVES = np.zeros((1, 2, 2, 3), "float16")
NO_MEMORY = c_api.AllocateWorkspace(lambda *_: None)


@pytest.mark.parametrize(
    ("attempt", "status", "message"),
    [
        (lambda: call("no_such", [], None), VALUE_ERROR, "no operator is named 'no_such'"),
        (lambda: call("nms", [1] * 5, None), TYPE_ERROR, "expected at most 4 arguments"),
        (lambda: pool_into(view(OUTPUT), size=0), VALUE_ERROR, "set the size of a jitops_host"),
        (lambda: pool_into(view(OUTPUT[:, :1])), VALUE_ERROR, r"output must have shape \[1, 2, 2, 3\]"),
        (lambda: pool_into(view(HALVES)), TYPE_ERROR, "output must be float32, got float16"),
        (lambda: pool_into(view(np.broadcast_to(OUTPUT[:, :1], OUTPUT.shape))), VALUE_ERROR, "overlaps itself"),
        (lambda: pool_into(None, changed(view(INPUT), data=None)), VALUE_ERROR, "input has elements but no memory"),
        (lambda: pool_into(None, changed(view(INPUT), ndim=-1)), VALUE_ERROR, "at most 8 dimensions"),
        (lambda: pool_into(None, changed(view(INPUT), shape=c_api.numbers([2**40] * 4))), VALUE_ERROR, "impossible"),
        (
            lambda: pool_into(None, c_api.imaginary(1, 2, 6, 6)),
            VALUE_ERROR,
            r"same device as input \(cuda:0\), got cpu",
        ),
        (
            lambda: call(
                "roi_align_backward", [view(HALVES), view(ROIS), 1, 2, 3], view(HALVES), allocate_workspace=NO_MEMORY
            ),
            MEMORY_ERROR,
            "could not allocate a workspace of 48 bytes",
        ),
    ],
)
def test_errors_are_typed(attempt, status, message):
    with pytest.raises(c_api.StatusError, match=message) as caught:
        attempt()
    assert caught.value.status == status
