"""The arguments that surface.txt cannot show, since the stand-in's function gathers them under a star."""

import importlib

import pytest
import torch
from torchvision.ops import deform_conv2d

from jitops import ops
from support.stand_ins import mmcv_ops

NOTHING = torch.empty(0)
PLAIN = {"kW": 3, "kH": 2, "dW": 1, "dH": 2, "padW": 0, "padH": 1, "dilationW": 2, "dilationH": 1}
MODULATED = {"kernel_h": 2, "kernel_w": 3, "stride_h": 2, "stride_w": 1, "pad_h": 1, "pad_w": 0}
MODULATED |= {"dilation_h": 1, "dilation_w": 2}
GROUPS = {"group": 2, "deformable_group": 1}


@pytest.fixture(params=["by position", "by name"])
def call(request):
    mmcv_ops()

    def call(name, *tensors, **scalars):
        function = getattr(importlib.import_module("mmcv._ext"), name)
        return function(*tensors, **scalars) if request.param == "by name" else function(*tensors, *scalars.values())

    return call


def convolution(*more_shapes):
    """Returns the output and the gradients, then the output's gradient and the input, offset, weight, bias and mask."""
    leaves = [torch.randn(shape).double().requires_grad_() for shape in [(2, 4, 7, 9), (2, 12, 4, 5), *more_shapes]]
    bias, mask = leaves[3:] or (None, None)
    output = deform_conv2d(*leaves[:3], bias, (2, 1), (1, 0), (1, 2), mask)
    grad = torch.randn_like(output)
    return [output.detach(), *torch.autograd.grad(output, leaves, grad)], [grad, *(each.detach() for each in leaves)]


def test_deform_conv(call):
    expected, (grad, input, offset, weight) = convolution((2, 2, 2, 3))
    found = output, grad_input, grad_offset, grad_weight = [torch.zeros_like(each) for each in expected]
    layer = PLAIN | GROUPS
    call("deform_conv_forward", input, weight, offset, output, NOTHING, NOTHING, **layer, im2col_step=2)
    tensors = input, offset, grad, grad_input, grad_offset, weight, NOTHING
    call("deform_conv_backward_input", *tensors, **layer, im2col_step=2)
    tensors = input, offset, grad, grad_weight, NOTHING, NOTHING
    call("deform_conv_backward_parameters", *tensors, **layer, scale=0.5, im2col_step=2)
    grad_weight *= 2
    torch.testing.assert_close(found, expected)


def test_modulated_deform_conv(call):
    expected, (grad, input, offset, weight, bias, mask) = convolution((2, 2, 2, 3), (2,), (2, 6, 4, 5))
    found = output, grad_input, grad_offset, grad_weight, grad_bias, grad_mask = list(map(torch.zeros_like, expected))
    layer, given = MODULATED | GROUPS | {"with_bias": True}, (input, weight, bias, NOTHING, offset, mask)
    call("modulated_deform_conv_forward", *given, output, NOTHING, **layer)
    gradients = grad_input, grad_weight, grad_bias, grad_offset, grad_mask
    call("modulated_deform_conv_backward", *given, NOTHING, *gradients, grad, **layer)
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("ratio", ["sampling_ratio", "sample_num"])
def test_roi_align_rotated(call, ratio):
    input, rois = torch.randn(1, 2, 8, 8, requires_grad=True), torch.tensor([[0, 8, 8, 9, 7, 0.3]])
    pooled = ops.roi_align_rotated(input, rois, (2, 3), 0.5, 3, aligned=False, clockwise=True)
    expected = pooled.detach(), torch.autograd.grad(pooled, input, pooled)[0]
    found = output, grad_input = tuple(map(torch.zeros_like, expected))
    scalars = {"pooled_height": 2, "pooled_width": 3, "spatial_scale": 0.5, ratio: 3}
    call("roi_align_rotated_forward", input, rois, output, **scalars, aligned=False, clockwise=True)
    call("roi_align_rotated_backward", output, rois, grad_input, **scalars, aligned=False, clockwise=True)
    torch.testing.assert_close(found, expected)


@pytest.mark.parametrize("call", ["by position"], indirect=True)
def test_nms_rotated(call):
    labels, scores, order = torch.tensor([0, 1, 0]), torch.tensor([0.9, 0.8, 0.7]), torch.arange(3)
    dets = torch.tensor([[5.0, 5, 4, 2, 0.3, label] for label in labels])
    for given in [(labels,), ()]:  # before mmcv 1.7.2, only the sixth column held them
        assert call("nms_rotated", dets, scores, order, dets, *given, 0.5, True).tolist() == [0, 1]
        assert call("nms_rotated", dets, scores, order, dets, *given, 0.5, False).tolist() == [0]
