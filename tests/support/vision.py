"""Work for torchvision, to be done once by its own binary and once by the stand-in."""

import contextlib
import inspect

import torch
import torchvision
from torchvision import ops
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

RAW = torch.ops.torchvision


def calls(device, dtype):
    """For each operator with a derivative, its arguments."""
    torch.manual_seed(0)

    def leaf(*shape):
        return torch.randn(shape).to(device, dtype).requires_grad_()

    # None crosses the last row or column, where torchvision's ps_roi_pool disagrees with its own derivative.
    rois = torch.tensor([[0, 1.3, 2.6, 20.2, 15.1], [1, -6, -3, 9.4, 13.4], [1, 70, 70, 80, 80]]).to(device, dtype)
    pooling = (leaf(2, 12, 9, 13), rois, 0.5, 2, 3)
    convolution = (leaf(2, 4, 9, 8), leaf(6, 2, 3, 2), leaf(2, 24, 5, 10), leaf(2, 12, 5, 10), leaf(6))
    return {
        "roi_align": (*pooling, 2, True),
        "roi_pool": pooling,
        "ps_roi_align": (*pooling, -1),
        "ps_roi_pool": pooling,
        "deform_conv2d": (*convolution, 2, 1, 1, 2, 1, 2, 2, 2, True),
    }


def scored_boxes(device, count=300):
    torch.manual_seed(0)
    corners = torch.rand(count, 2) * 60
    return torch.cat([corners, corners + 5 + torch.rand(count, 2) * 30], 1).to(device), torch.rand(count).to(device)


def operator_results(device):
    results = {}
    every = calls(device, torch.float64)
    every["deform_conv2d without a mask"] = (*every["deform_conv2d"][:-1], False)
    for name, arguments in every.items():
        output = getattr(RAW, name.split()[0])(*arguments)
        output, *indices = output if isinstance(output, tuple) else (output,)
        leaves = [each for each in arguments if getattr(each, "requires_grad", False)]
        results[name] = [output, *indices, *torch.autograd.grad(output.sin().sum(), leaves)]

    boxes, scores = scored_boxes(device)
    results["nms"] = [ops.nms(boxes, scores, 0.4), ops.batched_nms(boxes, scores, (scores * 100).long() % 3, 0.4)]
    if device == "cpu" and _is_used("qnms"):
        results["quantised"] = _quantised_results(boxes, scores)
    if _is_used("box_iou_rotated"):
        rotated = torch.cat([boxes, scores[:, None] * 360], 1).double()
        results["box_iou_rotated"] = [ops.box_iou(rotated[:20], rotated[20:50], fmt="cxcywhr")]
    return {name: [each.detach().cpu() for each in tensors] for name, tensors in results.items()}


def _is_used(name):
    return f"torchvision.{name}(" in inspect.getsource(ops.boxes)


def _quantised_results(boxes, scores):
    def quantised(values, scale, zero_point=0):
        return torch.quantize_per_tensor(values, scale, zero_point, torch.quint8)

    rois = quantised(torch.nn.functional.pad(boxes[:4], (1, 0)), 0.5, 3)
    pooled = ops.roi_align(quantised(torch.randn(1, 3, 24, 24), 0.05, 120), rois, 3, 0.25, 2)
    distinct = torch.randperm(200).float()
    return [ops.nms(quantised(boxes[:200], 0.5), quantised(distinct, 1.0), 0.4), pooled.int_repr()]


def check_registrations(device):
    """Schemas, autograd, fake kernels, torch.compile's tracing, and autocast."""
    for name, arguments in calls(device, torch.float32).items():
        operator = getattr(RAW, name).default
        checks = ("test_schema", "test_autograd_registration", "test_faketensor")
        torch.library.opcheck(operator, arguments, test_utils=checks)
        with torch.autocast(device, torch.bfloat16):
            mixed = operator(arguments[0].bfloat16(), *arguments[1:])
        exact = operator(arguments[0].bfloat16().float(), *arguments[1:])
        mixed, exact = (each[0] if isinstance(each, tuple) else each for each in (mixed, exact))
        assert mixed.dtype == torch.bfloat16
        torch.testing.assert_close(mixed.float(), exact, rtol=2e-2, atol=0.1 if name == "deform_conv2d" else 1e-5)
    arguments = calls(device, torch.float32)["roi_align"]
    torch.library.opcheck(RAW.roi_align.default, arguments, test_utils="test_aot_dispatch_dynamic")
    torch.library.opcheck(RAW.nms.default, (*scored_boxes(device), 0.5), test_utils="test_faketensor")


def mask_rcnn(device):
    """Small and untrained. Its boxes are few and its scores spread out, so that rounding decides nothing."""
    torch.manual_seed(0)
    backbone = resnet_fpn_backbone(
        backbone_name="resnet18", weights=None, norm_layer=torch.nn.BatchNorm2d, trainable_layers=5
    )
    limits = {"rpn_post_nms_top_n_test": 60, "box_detections_per_img": 12, "box_batch_size_per_image": 16}
    limits |= {"rpn_pre_nms_top_n_train": 60, "rpn_pre_nms_top_n_test": 60}
    model = MaskRCNN(backbone, num_classes=7, min_size=160, max_size=256, **limits)
    # The images are small, and their boxes should still use several levels.
    model.roi_heads.box_roi_pool.canonical_scale = model.roi_heads.mask_roi_pool.canonical_scale = 56
    torch.nn.init.normal_(model.rpn.head.cls_logits.weight, std=0.05)
    return model.to(device).eval(), list(torch.rand(2, 3, 160, 192).to(device))


@torch.no_grad()
@torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
def detections(model, images):
    return [{key: value.cpu() for key, value in found.items()} for found in model.eval()(images)]


@torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
def losses_and_gradients(model, images):
    torch.manual_seed(0)
    device = images[0].device
    target = {"boxes": torch.tensor([[10.0, 20, 90, 120]]), "labels": torch.tensor([3])}
    target["masks"] = torch.ones(1, 160, 192, dtype=torch.uint8)
    losses = model.train()(images, [{key: value.to(device) for key, value in target.items()}] * 2)
    shared = model.backbone.body.layer1[0].conv1.weight
    # These two reach the backbone through RoI align alone.
    (gradient,) = torch.autograd.grad(losses["loss_classifier"] + losses["loss_mask"], shared)
    model.eval()
    return torch.stack(list(losses.values())).detach().cpu(), gradient.cpu()


def assert_same_detections(got, expected):
    """The same labels in the same order, boxes within 0.01 pixel, scores within 1e-4 and masks within 1e-3."""
    for ours, theirs in zip(got, expected, strict=True):
        assert len(theirs["labels"]) >= 10
        for key, tolerance in {"labels": 0, "boxes": 1e-2, "scores": 1e-4, "masks": 1e-3}.items():
            torch.testing.assert_close(ours[key], theirs[key], rtol=0, atol=tolerance)


@contextlib.contextmanager
def recorded_operators():
    names = []

    class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), keywords=None):
            if operator.namespace in ("jitops", torchvision.__name__):
                names.append(operator.name())
            return operator(*arguments, **(keywords or {}))

    with Recorder():
        yield names
