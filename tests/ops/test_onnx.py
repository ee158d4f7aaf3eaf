"""ONNX export. An export takes seconds, so one model makes every call, and runs on inputs of other sizes."""

import io
import itertools
import math

import onnx
import onnxruntime
import pytest
import torch

from jitops import ops
from support.cases import NAN, all_cases

pytestmark = pytest.mark.filterwarnings("ignore")

INF = math.inf
EXPORTED = {
    "roi_align",
    "multiscale_roi_align",
    "roi_pool",
    "nms",
    "batched_nms",
    "nms_padded",
    "grid_sample",
    "deform_conv2d",
    "ms_deform_attn",
}
# Opsets 18, 19 and 20 each change a translation.
EXPORTS = [("torchscript", 16), ("torchscript", 20), ("dynamo", 20)]
AWKWARD_BOXES = [
    [3.2, 4.1, 3.2, 4.1],
    [9.3, 2.2, 4.1, 7.7],
    [9.3, 7.7, 4.1, 2.2],
    [-30.1, -30.2, 3.3, 2.1],
    [40.2, 40.1, 50.3, 50.4],
    [NAN, 1, 5, 5],
    [1, 1, INF, 5],
    [2.5, 1.5, 7.5, 6.5],
]


def inputs(batch, count, height, width):
    """From 20 boxes on, some boxes, scores and positions are awkward."""
    torch.manual_seed(count)
    corner = torch.rand(count, 2) * 8
    boxes, scores = torch.cat([corner, corner + torch.rand(count, 2) * 9], 1), torch.randn(count).round(decimals=1)
    given = {
        "maps": torch.randn(batch, 4, height, width),
        "rois": torch.cat([torch.randint(batch, (count, 1)), boxes], 1),
        "scores": scores,
        "labels": torch.randint(-1, 2, (count,)) * 2**40,
        "grid": torch.randn(batch, count, 3, 2) * 1.5,
        "offset": torch.randn(batch, 24, height, width) * 2,
        "shapes": torch.tensor([[height - 2, width], [width // 2, 2]]),
        "locations": torch.rand(batch, count, 2, 2, 3, 2) * 1.4 - 0.2,
    }
    if count >= 20:
        given["rois"][: len(AWKWARD_BOXES), 1:] = torch.tensor(AWKWARD_BOXES)
        scores[10:15] = torch.tensor([INF, NAN, -INF, NAN, -0.0])
        given["grid"].view(-1)[0] = NAN
        given["grid"][:, 10:] = (given["grid"][:, 10:] * 4).round() / 4  # often halfway between pixels
        for name in ("offset", "locations"):
            given[name].view(-1)[:12:3] = torch.tensor([NAN, 1e30, -INF, -1e10])
    return given


def pooling_calls(maps, rois):
    for ratio, aligned, mode in itertools.product((-1, 2), (False, True), ("avg", "max")):
        yield (
            f"roi_align {ratio} {aligned} {mode}",
            ops.roi_align(maps, rois, (2, 3), 0.7, ratio, aligned, pool_mode=mode),
        )
    yield "roi_align list", ops.roi_align(maps, [rois[:, 1:]], 2, channels_last=True)
    yield "roi_align half", ops.roi_align(maps.half(), rois, 2)
    yield "roi_align double", ops.roi_align(maps.double(), rois.double(), 2, 0.7)
    levels, canonical = [maps, maps[:, :, ::2, ::2], maps[:, :, ::4, ::4]], {"canonical_scale": 5, "canonical_level": 2}
    yield "multiscale", ops.multiscale_roi_align(levels, rois, 2, [0.5, 0.25, 0.125], **canonical)
    yield "multiscale aligned", ops.multiscale_roi_align(levels[:2], rois, (1, 2), [0.5, 0.25], 2, True, **canonical)
    yield "multiscale single", ops.multiscale_roi_align(levels[:1], rois, 2, [0.5], 2)
    yield "roi_pool", ops.roi_pool(maps, rois, (2, 3))
    yield "roi_pool scaled", ops.roi_pool(maps.half(), rois, 2, 0.7)


def nms_calls(boxes, scores, labels, most):
    yield "nms", ops.nms(boxes, scores, 0.2)
    yield "nms offset", ops.nms(boxes, scores.double(), 0, offset=1)
    yield "nms lenient", ops.nms(boxes, scores, 1.5)
    yield "batched_nms", ops.batched_nms(boxes, scores, labels, 0.1)
    yield "batched_nms floats", ops.batched_nms(boxes, scores, labels.sign() / 4, 0.1)
    for name, length, idxs in [("", 7, None), (" labels", most, labels)]:
        keep, count = ops.nms_padded(boxes, scores, 0.2, length, idxs=idxs)
        yield from {f"nms_padded{name}": keep, f"nms_padded{name} count": count}.items()


def sampling_calls(maps, grid):
    for rules in itertools.product(
        ("bilinear", "nearest", "bicubic"), ("zeros", "border", "reflection"), (False, True)
    ):
        yield f"grid_sample {rules}", ops.grid_sample(maps, grid, *rules)
    yield "grid_sample far", ops.grid_sample(maps, grid * 1e30, padding_mode="border")
    yield "grid_sample half", ops.grid_sample(maps.half(), grid)


class Model(torch.nn.Module):
    def __init__(self, computes_length):
        """torch.jit.trace would make a constant of a size that it passes to an operator."""
        super().__init__()
        self.computes_length = computes_length
        self.plain = ops.DeformConv2d(4, 3, (3, 1), padding=(1, 0), bias=False)
        self.grouped = ops.DeformConv2d(4, 6, (2, 3), stride=(2, 1), padding=(1, 2), dilation=(3, 2), groups=2)
        self.pyramid = ops.MultiScaleRoIAlign(["fine", "coarse"], 2, 2, canonical_scale=5, canonical_level=1)

    def forward(self, maps, rois, scores, labels, grid, offset, shapes, locations):
        most = scores.shape[0] if self.computes_length else 50
        outputs = dict(pooling_calls(maps, rois)) | dict(nms_calls(rois[:, 1:], scores, labels, most))
        outputs |= dict(sampling_calls(maps, grid))
        named = {"fine": maps, "coarse": maps[:, :, ::2, ::2]}
        outputs["MultiScaleRoIAlign"] = self.pyramid(named, [rois[:, 1:]], [maps.shape[2:]])

        moves = offset[:, :, 1::2]
        outputs["deform_conv2d"] = self.plain(maps, offset[:, :6])
        outputs["deform_conv2d mask"] = self.plain(maps, offset[:, :12], offset[:, 18:])
        outputs["deform_conv2d groups"] = self.grouped(maps, moves, moves[:, 12:].sigmoid())
        value = maps.flatten(2).transpose(1, 2).reshape(maps.shape[0], -1, 2, 2)
        starts = torch.cat([shapes[:1, 0] * 0, shapes[:1, 0] * shapes[:1, 1]])
        weights = grid[:, :, None, None, :, 1].expand(-1, -1, 2, 2, -1) * torch.tensor([[[1], [2]], [[3], [-1]]]) / 4
        outputs["ms_deform_attn"] = ops.ms_deform_attn(value, shapes, starts, locations, weights)
        return outputs


DYNAMIC = {
    "maps": {0: "batch", 2: "height", 3: "width"},
    "rois": {0: "count"},
    "scores": {0: "count"},
    "labels": {0: "count"},
    "grid": {0: "batch", 1: "count"},
    "offset": {0: "batch", 2: "height", 3: "width"},
    "shapes": {},
    "locations": {0: "batch", 1: "count"},
}


def export(model, arguments, exporter="torchscript", opset=20, dynamic=None):
    """`dynamic` has each input's name and dynamic axes."""
    options = {"opset_version": opset, "input_names": list(dynamic or ()) or None}
    if exporter == "dynamo":
        shapes = dynamic and [dict.fromkeys(axes, torch.export.Dim.DYNAMIC) for axes in dynamic.values()]
        return torch.onnx.export(
            model, arguments, dynamo=True, dynamic_shapes=shapes, verbose=False, **options
        ).model_proto
    file = io.BytesIO()
    torch.onnx.export(model, arguments, file, dynamo=False, dynamic_axes=dynamic, **options)
    return onnx.load_from_string(file.getvalue())


def runner(proto):
    onnx.checker.check_model(proto, full_check=True)
    assert {node.domain for node in proto.graph.node} == {""}
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options, ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]
    return lambda *tensors: [
        torch.from_numpy(each)
        for each in session.run(None, dict(zip(names, map(torch.Tensor.numpy, tensors), strict=True)))
    ]


@pytest.mark.parametrize(("exporter", "opset"), EXPORTS)
def test_exports_agree_with_eager_mode(exporter, opset):
    model = Model(computes_length=exporter == "dynamo").eval().requires_grad_(False)
    run = runner(export(model, tuple(inputs(2, 9, 10, 12).values()), exporter, opset, DYNAMIC))
    for sizes in [(3, 40, 14, 9), (1, 1, 6, 7), (2, 0, 8, 8)]:
        given = inputs(*sizes).values()
        expected = model(*given)
        for name, actual in zip(expected, run(*given), strict=True):
            assert_agree(actual, expected[name], f"{name} at {sizes}")


def assert_agree(actual, expected, label=""):
    # A sample's position is rounded in another order, which moves it by some 1e-6 of a pixel.
    tolerance = {"rtol": 1e-4, "atol": 1e-4} if actual.dtype == torch.float32 else {}
    torch.testing.assert_close(actual, expected, **tolerance, msg=lambda text: f"{label}: {text}")


class Calling(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, tensors):
        return self.function(*tensors)


@pytest.mark.parametrize("name", all_cases())
def test_every_operator_exports_or_is_refused_by_name(name):
    case, function = all_cases()[name], name.split()[0]
    tensors = tuple(each.detach().float() if each.is_floating_point() else each for each in case.tensors)
    if function in EXPORTED and name != "grid_sample volume":
        outputs = case(*tensors)
        actual = runner(export(Calling(case), (tensors,)))(*tensors)
        for pair in zip(actual, outputs if isinstance(outputs, tuple) else [outputs], strict=True):
            assert_agree(*pair)
    else:
        with pytest.raises(RuntimeError, match=rf"^{function}\w*: this operator has no ONNX export"):
            export(Calling(case), (tensors,))


def test_a_program_that_was_exported_first():
    """At opset 18, the newer exporter's oldest."""

    class Head(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.convolve = ops.DeformConv2d(4, 2, 1).requires_grad_(False)

        def forward(self, maps, rois, scores):
            keep = ops.batched_nms(rois[:, 1:], scores, rois[:, 0], 0.3)
            return ops.roi_align(self.convolve(maps, maps[:, :2]), rois[keep], 2, pool_mode="max")

    head = Head().eval()
    example, given = (tuple(inputs(*sizes, 8, 9).values())[:3] for sizes in [(2, 9), (3, 17)])
    program = torch.export.export(head, example, dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}] * 3)
    assert_agree(*runner(export(program, (), "dynamo", 18))(*given), head(*given))


def test_a_model_that_calls_scripted_code():
    @torch.jit.script
    def sample_at_best(maps, boxes, scores):
        corners = boxes[ops.nms(boxes, scores, 0.3)].view(1, -1, 2, 2)
        return ops.grid_sample(maps, corners / 8 - 1, padding_mode="border")

    maps, rois, scores, *_ = inputs(1, 9, 8, 9).values()
    tensors = (maps, rois[:, 1:].contiguous(), scores)
    assert_agree(*runner(export(Calling(sample_at_best), (tensors,)))(*tensors), sample_at_best(*tensors))


@pytest.mark.parametrize(
    ("exporter", "opset", "function", "message"),
    [
        ("torchscript", 11, lambda b: ops.nms(b, b[:, 0], 0.5), "nms: ONNX export needs opset_version=16 or later"),
        ("torchscript", 16, lambda b: ops.nms(b, b[:, 0], -1), "nms: iou_threshold must be at least 0"),
        ("dynamo", 20, lambda b: ops.lane_interp(b.view(1, 1, -1, 2), b[0], 0), "lane_interp: this operator has no"),
        (
            "dynamo",
            20,
            lambda b: ops.roi_pool(b[None, None], [b], b.shape[0]),
            "roi_pool: output_height must be a constant",
        ),
    ],
)
def test_refusals(exporter, opset, function, message):
    class OfBoxes(torch.nn.Module):
        def forward(self, boxes):
            return function(boxes)

    with pytest.raises(RuntimeError, match=message):
        export(OfBoxes(), (torch.rand(3, 4),), exporter, opset, {"boxes": {0: "count"}})


def test_export_needs_no_call_and_importing_needs_no_onnx(machine):
    machine.python("""
        import io, sys
        from jitops import ops
        import torch
        ops.nms(torch.ones(1, 4), torch.ones(1), 0.5)
        assert not {"onnx", "onnxscript", "torch.onnx", "jitops._onnx.graph"} & set(sys.modules)
        file = io.BytesIO()
        torch.onnx.export(ops.RoIPool(2, 1.0), (torch.ones(1, 1, 4, 4), torch.zeros(1, 5)), file, dynamo=False)
        assert b"MaxRoiPool" in file.getvalue()
    """)
