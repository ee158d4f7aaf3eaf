"""The stand-in for `mmcv._ext`, through mmcv-lite's own wrappers, and directly where they hide something."""

import importlib
import math

import pytest
import torch

from jitops import ops
from support import reference
from support.backends import FLOAT_DTYPES, assert_rounded_from, relaid, without_generic
from support.pooling import LAYOUTS, pool_and_spread
from support.stand_ins import mmcv_ops, required, stale


@pytest.fixture(scope="module")
def mmcv():
    return mmcv_ops()


@pytest.fixture(scope="module")
def ext(mmcv):
    return importlib.import_module("mmcv._ext")


def check_pooling(function, place, case, rois, names):
    settings = [tuple(case.params["output_size"]), *(case.params[name] for name in names)]
    output, grad = pool_and_spread(function, place(case.input), place(case.grad_output), place(rois), *settings)
    reference.assert_matches(output, required(case), case)
    reference.assert_matches(grad, case.grad_input, case)


def check_gradients(output, leaves, case):
    reference.assert_matches(output, case.output, case)
    gradients = torch.autograd.grad(output, list(leaves.values()), case.grad_output.to(output.device))
    for name, gradient in zip(leaves, gradients, strict=True):
        reference.assert_matches(gradient, getattr(case, f"grad_{name}"), case)


def leaves_of(case, device, *names):
    return {name: getattr(case, name).to(device, copy=True).requires_grad_() for name in names if hasattr(case, name)}


@reference.cases("roi_align")
def test_roi_align_reference(mmcv, backend, case):
    check_pooling(mmcv.roi_align, backend, case, case.rois, ["spatial_scale", "sampling_ratio", "pool_mode", "aligned"])


@without_generic
@reference.cases("roi_pool", "mmcv*")
def test_roi_pool_reference(mmcv, backend, case):
    check_pooling(mmcv.roi_pool, backend, case, case.rois, ["spatial_scale"])


@reference.cases("roi_align_rotated", "mmcv*")
def test_roi_align_rotated_reference(mmcv, device, case):
    names = ["spatial_scale", "sampling_ratio", "aligned", "clockwise"]
    check_pooling(mmcv.roi_align_rotated, lambda tensor: tensor.to(device), case, case.rois, names)


@without_generic
@pytest.mark.parametrize("layout", LAYOUTS)
def test_argmax_of_roi_align(ext, backend, layout):
    input = backend(torch.arange(16.0).view(1, 1, 4, 4) * torch.tensor([1, -1]).view(2, 1, 1))
    # An ordinary box; one whose only samples lie at y = -1; and one with no samples.
    rois = backend([[0.0, 0.5, 0.5, 2.5, 3.5], [0, 0.5, -1, 1.5, 0], [0, 1, 1, 1, 1]])
    output, y, x = (relaid(stale(backend(torch.empty(3, 2, 1, 1))), layout) for _ in range(3))
    ext.roi_align_forward(input, rois, output, y, x, 1, 1, 1.0, 0, 0, True)
    assert output.flatten(1).tolist() == [[11.5, -2.5], [0.5, -0.5], [0, 0]]
    assert y.flatten(1).tolist() == [[2.5, 0.5], [-1, -1], [-1, -1]]
    assert x.flatten(1).tolist() == [[1.5, 0.5], [0.5, 0.5], [-1, -1]]
    grad_input = relaid(torch.zeros_like(input), layout)
    ext.roi_align_backward(torch.ones_like(output), rois, y, x, grad_input, 1, 1, 1.0, 0, 0, True)
    assert grad_input[0, 0].tolist() == [[0.5, 0.5, 0, 0], [0, 0, 0, 0], [0, 0.25, 0.25, 0], [0, 0.25, 0.25, 0]]


@pytest.mark.parametrize("dtype", FLOAT_DTYPES, ids=str)
def test_a_rounded_argmax_still_names_its_sample(mmcv, device, dtype):
    input, grad = torch.randn(1, 9, 6, 100).to(device, dtype), torch.randn(1, 9, 2, 3).to(device, dtype)
    rois = torch.tensor([[0, 80.3, 0.2, 97.1, 5.3]], device=device)
    exact = pool_and_spread(ops.roi_align, input.double(), grad.double(), rois, (2, 3), 1.0, 2, True, pool_mode="max")
    for got, want in zip(pool_and_spread(mmcv.roi_align, input, grad, rois, (2, 3), 1.0, 2, "max"), exact, strict=True):
        assert_rounded_from(got, want)


@without_generic
@pytest.mark.parametrize("layout", LAYOUTS)
def test_argmax_of_roi_pool(ext, backend, layout):
    input = backend(torch.arange(12.0).view(1, 1, 3, 4))
    rois = backend([[0, 0.5, 0, 2.5, 1], [0, 3, 2, 1, 0], [0, 9, 9, 12, 12], [0, math.nan, 0, 1, 1]])
    output = relaid(stale(backend(torch.empty(4, 1, 1, 2))), layout)
    argmax = relaid(stale(output).int(), layout)
    ext.roi_pool_forward(input, rois, output, argmax, 1, 2, 1.0)
    assert argmax.flatten(1).tolist() == [[5, 7], [-1, -1], [-1, -1], [-1, -1]]
    assert torch.equal(output, argmax.clamp(min=0).float())
    argmax[2] = backend([12, 2**31 - 1])
    grad_input = relaid(torch.zeros_like(input), layout)
    ext.roi_pool_backward(torch.ones_like(output), rois, argmax, grad_input, 1, 2, 1.0)
    assert grad_input.flatten().tolist() == [float(pixel in (5, 7)) for pixel in range(12)]


@pytest.mark.usefixtures("deterministic")
def test_deterministic_maxima(mmcv, backend):
    input, grad = backend(torch.randn(2, 9, 7, 8)), backend(torch.randn(2, 9, 2, 2))
    rois = backend([[1.0, 1, 1, 6, 5], [1, 0, 2, 7, 6]])
    # With whole corners, mmcv's roi_pool is torchvision's.
    for theirs, ours in [
        (lambda x: mmcv.roi_pool(x, rois, 2), lambda x: ops.roi_pool(x, rois, 2)),
        (
            lambda x: mmcv.roi_align(x, rois, 2, 1.0, 2, "max"),
            lambda x: ops.roi_align(x, rois, 2, 1.0, 2, True, pool_mode="max"),
        ),
    ]:
        torch.testing.assert_close(pool_and_spread(theirs, input, grad), pool_and_spread(ours, input, grad))


def test_roi_align_rotated_of_old_releases_and_mixed_precision(mmcv, ext, device):
    input, grad = torch.randn(1, 2, 8, 8).to(device).half(), torch.randn(1, 2, 2, 2).to(device).half()
    rois = torch.tensor([[0, 4, 4, 5, 7, 0.3]], device=device)
    exact = pool_and_spread(ops.roi_align_rotated, input.double(), grad.double(), rois, 2, 1.0, 1)
    for got, want in zip(pool_and_spread(mmcv.roi_align_rotated, input, grad, rois, 2, 1.0, 1), exact, strict=True):
        assert_rounded_from(got, want)
    output = stale(grad)
    settings = {"pooled_height": 2, "pooled_width": 2, "spatial_scale": 1.0, "aligned": True, "clockwise": False}
    ext.roi_align_rotated_forward(input, rois, output, sample_num=1, **settings)
    assert_rounded_from(output, exact[0])


@reference.cases("nms")
def test_nms_reference(mmcv, device, case):
    assert torch.equal(mmcv.nms(case.boxes.to(device), case.scores.to(device), **case.params)[1].cpu(), case.keep)


@reference.cases("soft_nms")
def test_soft_nms_reference(mmcv, case):
    dets, keep = mmcv.soft_nms(case.boxes, case.scores, **case.params)
    assert torch.equal(keep, case.keep)
    reference.assert_matches(dets, case.output, case)


@reference.cases("nms_rotated")
def test_nms_rotated_reference(mmcv, device, case):
    labels = case.labels.to(device) if hasattr(case, "labels") else None
    _, keep = mmcv.nms_rotated(case.boxes.to(device), case.scores.to(device), labels=labels, **case.params)
    assert torch.equal(keep.cpu(), case.keep)


def test_nms_rotated_of_old_releases(ext):
    dets = torch.tensor([[5.0, 5, 4, 2, 0.3, label] for label in (0, 1, 0)])
    scores, order = torch.tensor([0.9, 0.8, 0.7]), torch.arange(3)
    assert ext.nms_rotated(dets, scores, order, dets, 0.5, True).tolist() == [0, 1]
    assert ext.nms_rotated(dets[:, :5], scores, order, dets[:, :5], 0.5, False).tolist() == [0]


@reference.cases("box_iou_rotated")
def test_box_iou_rotated_reference(mmcv, device, case):
    output = mmcv.box_iou_rotated(case.boxes1.to(device), case.boxes2.to(device), **case.params)
    reference.assert_matches(output, case.output, case)


@reference.cases("diff_iou_rotated_2d")
def test_diff_iou_rotated_reference(mmcv, device, case):
    leaves = leaves_of(case, device, "boxes1", "boxes2")
    output = mmcv.diff_iou_rotated_2d(*leaves.values())
    reference.assert_matches(output, case.output, case)
    if hasattr(case, "grad_output"):
        check_gradients(output, leaves, case)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last], ids=str)
@reference.cases("deform_conv2d")
def test_deform_conv_reference(mmcv, device, case, layout):
    leaves = leaves_of(case, device, "input", "offset", "mask", "weight", "bias")
    tensors = [each.contiguous(memory_format=layout) if each.ndim == 4 else each for each in leaves.values()]
    settings = [tuple(value) if isinstance(value, list) else value for value in case.params.values()]
    convolve = mmcv.modulated_deform_conv2d if "mask" in leaves else mmcv.deform_conv2d
    check_gradients(convolve(*tensors, *settings), leaves, case)


def test_deform_conv_takes_widths_first_and_scales(ext):
    input, offset, weight = torch.randn(3, 4, 7, 9), torch.randn(3, 24, 4, 5), torch.randn(2, 2, 2, 3).requires_grad_()
    geometry = 3, 2, 1, 2, 0, 1, 2, 1, 2, 2
    expected = ops.deform_conv2d(input, offset, weight, None, (2, 1), (1, 0), (1, 2))
    output, grad_weight, nothing = stale(expected), torch.zeros_like(weight), torch.empty(0)
    ext.deform_conv_forward(input, weight, offset, output, nothing, nothing, *geometry, 2)
    torch.testing.assert_close(output, expected)
    ext.deform_conv_backward_parameters(input, offset, output, grad_weight, nothing, nothing, *geometry, 0.5, 2)
    torch.testing.assert_close(grad_weight, torch.autograd.grad(expected, weight, output / 2)[0])
    with pytest.raises(ValueError, match="deformable_group=1 does not suit"):
        ext.deform_conv_forward(input, weight, offset, output, nothing, nothing, *geometry[:-1], 1, 2)


@reference.cases("ms_deform_attn")
def test_attention_reference(mmcv, device, case):
    leaves = leaves_of(case, device, "value", "sampling_locations", "attention_weights")
    value, *points = leaves.values()
    attend = mmcv.multi_scale_deform_attn.MultiScaleDeformableAttnFunction.apply
    check_gradients(
        attend(value, case.spatial_shapes.to(device), case.level_start_index.to(device), *points, 64), leaves, case
    )


@reference.cases("sigmoid_focal_loss")
def test_focal_loss_reference(mmcv, device, case):
    leaves = leaves_of(case, device, "input")
    weight = case.weight.to(device) if hasattr(case, "weight") else None
    gamma, alpha, reduction = (case.params[name] for name in ("gamma", "alpha", "reduction"))
    output = mmcv.sigmoid_focal_loss(leaves["input"], case.target.to(device), gamma, alpha, weight, reduction)
    check_gradients(output, leaves, case)


def test_unknown_modes_are_refused(ext):
    boxes = torch.ones(1, 5)
    with pytest.raises(ValueError, match="mode_flag must be 0"):
        ext.box_iou_rotated(boxes, boxes, torch.zeros(1), mode_flag=2, aligned=False)
    with pytest.raises(ValueError, match="pool_mode must be 0"):
        ext.roi_align_forward(*[boxes] * 5, 1, 1, 1.0, 0, "avg", True)


def test_a_function_that_mmcv_never_had_raises_by_name(ext):
    with pytest.raises(NotImplementedError, match=r"^nms_unheard_of: jitops' stand-in for mmcv\._ext"):
        ext.nms_unheard_of(torch.ones(1, 5), 0.5)
