"""A few functions, to show that what its setup.py builds works. Its own tests are not on PyPI."""

import pytest
import torch
from torchvision import ops

from packages import references
from packages.compare import FLOATS, assert_all_near, assert_equal, assert_near, offsets, on_gpu, with_gradients
from packages.watch import Watch, import_without_parent

ext = import_without_parent("mmcv._ext")
watch = Watch(ext)


def boxes(count):
    corners = torch.randint(40, (count, 2)) / 4
    return torch.cat([corners, corners + torch.randint(4, 24, (count, 2)) / 4], 1)


@pytest.mark.parametrize("device", ["cuda", "cpu"])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_roi_align_is_torchvisions(dtype, device):
    input, rois = torch.randn(2, 3, 16, 16, dtype=dtype), torch.cat([torch.randint(2, (9, 1)), boxes(9)], 1).to(dtype)
    expected, upstream, (gradient,) = with_gradients(lambda x: ops.roi_align(x, rois.double(), 4, 1, 2, True), [input])
    input, rois, upstream = (each.to(device) for each in (input, rois, upstream))
    output, grad_input, unused = torch.zeros_like(upstream), torch.zeros_like(input), input.new_zeros(0)
    settings = {"aligned_height": 4, "aligned_width": 4, "spatial_scale": 1.0, "sampling_ratio": 2, "pool_mode": 1}
    ext.roi_align_forward(input, rois, output, unused, unused, **settings, aligned=True)
    ext.roi_align_backward(upstream, rois, unused, unused, grad_input, **settings, aligned=True)
    assert_all_near([output, grad_input], [expected, gradient])


def test_nms_is_torchvisions():
    candidates, scores = boxes(200), torch.rand(200)
    assert_equal(
        ext.nms(*on_gpu(candidates, scores), iou_threshold=0.437, offset=0), ops.nms(candidates, scores, 0.437)
    )


def test_deformable_attention():
    shapes = [(4, 8), (2, 4)]
    inputs = [torch.randn(2, 40, 2, 8), offsets(2, 5, 2, 2, 3, 2) / 4 + 0.5, torch.rand(2, 5, 2, 2, 3)]
    expected, upstream, gradients = with_gradients(
        lambda value, *rest: references.deformable_attention(value, shapes, *rest), inputs
    )
    tensors = on_gpu(inputs[0], torch.tensor(shapes), torch.tensor([0, 32]), *inputs[1:])
    assert_near(ext.ms_deform_attn_forward(*tensors, im2col_step=2), expected)
    actual = on_gpu(*map(torch.zeros_like, inputs))
    ext.ms_deform_attn_backward(*tensors, upstream.cuda(), *actual, im2col_step=2)
    assert_all_near(actual, gradients)


def test_correlation():
    images, settings = torch.randn(2, 2, 40, 5, 6), ((1, 1), (3, 3), (0, 0), (1, 1), (2, 2), (1, 1))
    output = torch.zeros(2, 3, 3, 5, 6, device="cuda")
    ext.correlation_forward(*on_gpu(*images), output, *sum(settings, ()))
    assert_near(output, references.correlation(*images.double(), *settings))


def test_each_of_those_launched_a_kernel():
    assert watch.launching == watch.called
    assert len(watch.called) == 6
