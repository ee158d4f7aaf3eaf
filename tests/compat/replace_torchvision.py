"""Compares a working torchvision before and after it is replaced: `replace_torchvision.py DEVICE`."""

import io
import sys

import pytest
import torch

from jitops import compat

compat.install("torchvision")

import torchvision  # noqa: E402

from support import vision  # noqa: E402


class Head(torch.nn.Module):
    """Uses both functions that are fused."""

    def __init__(self):
        super().__init__()
        self.pool = torchvision.ops.MultiScaleRoIAlign(["0", "1"], 3, 2, canonical_scale=20, canonical_level=2)

    def forward(self, fine, coarse, boxes, scores, labels):
        keep = torchvision.ops.batched_nms(boxes, scores, labels, 0.5)
        return self.pool({"0": fine, "1": coarse}, [boxes[keep]], [(96, 96)])


class Suppress(torch.nn.Module):
    def forward(self, boxes, scores, labels):
        return torchvision.ops.batched_nms(boxes, scores, labels, 0.5)


def head_inputs(device):
    boxes, scores = vision.scored_boxes(device, 40)
    levels = [torch.randn(1, 4, side, side).to(device) for side in (48, 24)]
    return *levels, boxes, scores, torch.arange(40, device=device) % 3


def exported_operators(inputs):
    import onnx

    file = io.BytesIO()
    torch.onnx.export(Head(), inputs, file, dynamo=False, opset_version=16)
    program = torch.export.export(Suppress(), inputs[2:], strict=False).run_decompositions()
    nodes = onnx.load_from_string(file.getvalue()).graph.node
    return [node.op_type for node in nodes] + [str(node.target) for node in program.graph.nodes]


def runs_in_jitops():
    """torchvision's own kernels refuse boxes whose dtype is not the input's."""
    try:
        torchvision.ops.roi_align(torch.zeros(1, 1, 4, 4), torch.zeros(1, 5, dtype=torch.float64), 2)
    except RuntimeError:
        return False
    return True


def check_unusual_calls(device):
    """Each is either fused or handed back, with the original's result."""
    boxes, scores = vision.scored_boxes(device)
    labels = torch.arange(len(boxes), device=device) % 3
    fused = torchvision.ops.batched_nms
    for idxs in (labels.float(), labels.int(), labels.cpu(), -labels.double() * (scores > 0.5) + 0 * scores):
        assert torch.equal(
            fused(boxes, scores, idxs=idxs, iou_threshold=0.4), fused.__wrapped__(boxes, scores, idxs, 0.4)
        )
    assert fused(boxes[:0], scores[:0], labels[:0], 0.4).shape == (0,)

    poolers = torchvision.ops.poolers
    for sides in ((48,), (48, 24, 12), (48, 12), (96, 48)):
        levels = [torch.randn(2, 4, side, side).to(device) for side in sides]
        arguments = (levels, [boxes[:30], boxes[:0]], (3, 3), 2, *poolers._setup_scales(levels, [(96, 96)], 20, 2))
        expected = poolers._multiscale_roi_align.__wrapped__(*arguments)
        torch.testing.assert_close(poolers._multiscale_roi_align(*arguments), expected, rtol=0, atol=1e-4)


def check_quantised_nms():
    """The overlap is 3/10, which exceeds 0.3 only in torchvision's own CPU kernels."""
    boxes, scores = torch.tensor([[0.0, 0, 10, 1], [0, 0, 3, 1]]), torch.tensor([2.0, 1])
    quantised = [torch.quantize_per_tensor(each, 1, 5, torch.quint8) for each in (boxes, scores)]
    for nms in (torchvision.ops.nms, vision.RAW.nms):
        assert nms(*quantised, 0.3).tolist() == nms(boxes, scores, 0.3).tolist() == [0, 1]


def check_errors():
    maps, boxes = torch.ones(1, 2, 4, 4), torch.ones(3, 4)
    pool, convolve = torchvision.ops.MultiScaleRoIAlign(["0", "1"], 2, 2), torchvision.ops.DeformConv2d(2, 2, 1)
    for call, kind, message in [
        (lambda: torchvision.ops.nms(boxes, boxes, 0.5), ValueError, "scores must have shape"),
        (lambda: torchvision.ops.nms(boxes.long(), boxes[:, 0], 0.5), TypeError, "boxes must be float16"),
        (lambda: torchvision.ops.batched_nms(boxes, boxes[0], boxes[0], 0.5), ValueError, "scores must have shape"),
        (lambda: pool({"0": maps, "1": maps[:, :, ::2]}, [boxes[:, :3]], [(4, 4)]), ValueError, r"boxes\[0\] must"),
        (lambda: convolve(maps, maps, maps), ValueError, r"mask.shape\[1\] is not valid"),
    ]:
        with pytest.raises(RuntimeError, match=message) as caught:
            call()
        assert isinstance(caught.value, kind)


def main(device):
    model, images = vision.mask_rcnn(device)
    trainee, _ = vision.mask_rcnn(device)
    inputs = head_inputs(device)
    detections, (losses, gradient) = vision.detections(model, images), vision.losses_and_gradients(trainee, images)
    pooled, exported = Head()(*inputs), exported_operators(head_inputs("cpu"))
    assert not runs_in_jitops()

    for _ in range(2):
        compat.install("torchvision", replace=True)
    assert runs_in_jitops()
    with vision.recorded_operators() as names:
        vision.detections(model, images)
    assert sorted(names) == ["jitops::batched_nms"] * 4 + ["jitops::multiscale_roi_align"] * 2, names
    vision.assert_same_detections(vision.detections(model, images), detections)
    new_losses, new_gradient = vision.losses_and_gradients(trainee, images)
    torch.testing.assert_close(new_losses, losses, rtol=1e-3, atol=0)
    assert (new_gradient - gradient).norm() < 1e-2 * gradient.norm()  # a few ReLUs flip

    scripted = torch.jit.script(Head())
    assert "jitops" not in str(scripted.inlined_graph)
    torch.testing.assert_close(scripted(*inputs), pooled, rtol=0, atol=1e-4)
    assert {"RoiAlign", "torchvision.nms.default"} <= set(exported)
    assert exported_operators(head_inputs("cpu")) == exported

    check_unusual_calls(device)
    check_quantised_nms()
    check_errors()
    torch.save(vision.operator_results(device), "results.pt")


main(sys.argv[1])
