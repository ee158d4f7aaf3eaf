"""Calls that torchvision takes, beyond its documented types."""

import numpy as np
import pytest
import torch
import torchvision

from jitops import ops
from support.cases import Given

LABELS = [0.0, -0.0, 0.25, 0.75, -3.0, 60000.0]


def labelled(device="cpu"):
    """Boxes, scores, float labels, and integers that are equal where those are."""
    given, kinds = Given(device), torch.arange(40, device=device) % len(LABELS)
    return given.boxes, given.uniform(40), torch.tensor(LABELS, device=device)[kinds], kinds.clamp(min=1)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_float_labels(device, dtype):
    boxes, scores, floats, integers = labelled(device)
    rotated = Given(device).rotated_boxes
    for suppress in (
        lambda labels: ops.batched_nms(boxes, scores, labels, 0.2),
        lambda labels: ops.nms_padded(boxes, scores, 0.2, 40, idxs=labels)[0],
        lambda labels: ops.nms_rotated(rotated, scores, 0.2, labels=labels),
    ):
        assert torch.equal(suppress(floats.to(dtype).requires_grad_()), suppress(integers))
        assert not torch.equal(suppress(floats.long()), suppress(integers))


def suppress(boxes, scores, labels):
    return ops.batched_nms(boxes, scores, labels, 0.2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "capture",
    [
        lambda _: lambda *tensors: suppress(*map(torch.Tensor.numpy, tensors)),
        lambda _: torch.jit.script(suppress),
        lambda example: torch.jit.trace(suppress, example),
        lambda _: torch.fx.symbolic_trace(suppress),
        lambda _: torch.compile(suppress, backend="eager"),
    ],
    ids=["numpy", "script", "trace", "fx", "compile"],
)
def test_float_labels_everywhere(capture):
    boxes, scores, floats, integers = labelled()
    captured = capture((boxes[:3], scores[:3], floats[:3]))
    assert captured(boxes, scores, floats).tolist() == suppress(boxes, scores, integers).tolist()


@pytest.mark.parametrize("nothing", [torch.tensor([]), np.array([])], ids=["torch", "numpy"])
def test_no_detections(nothing):
    assert suppress(nothing, nothing, nothing).shape == (0,)


@pytest.mark.parametrize(
    "size",
    [np.array([2, 3]), torch.tensor([2, 3]), range(2, 4), torch.Size([2, 3]), np.int64(2)],
    ids=repr,
)
def test_sizes(size):
    given = Given("cpu")
    arguments = (given.maps, (given.boxes, given.boxes[:0]), size, torch.tensor(0.5), np.int32(2), 1)
    torch.testing.assert_close(ops.roi_align(*arguments), torchvision.ops.roi_align(*arguments))
