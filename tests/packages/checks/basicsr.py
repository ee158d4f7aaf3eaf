import sys

import pytest
import torch
from torch.nn.functional import leaky_relu
from torchvision.ops import deform_conv2d

from packages.compare import FLOATS_AND_HALF, assert_matches, offsets
from packages.watch import Watch, import_without_parent

EXTENSIONS = ["dcn.deform_conv_ext", "fused_act.fused_act_ext", "upfirdn2d.upfirdn2d_ext"]
watch = Watch(*(import_without_parent(f"basicsr.ops.{name}") for name in EXTENSIONS))
dcn, fused_act, resampling = (
    sys.modules[f"basicsr.ops.{name}"] for name in ("dcn", "fused_act", "upfirdn2d.upfirdn2d")
)
each_dtype = pytest.mark.parametrize("dtype", FLOATS_AND_HALF, ids=str)


@each_dtype
def test_deformable_convolution_is_torchvisions(dtype):
    # With more images, its gradient of the weights takes a view that torch has refused since 1.5.
    inputs = [torch.randn(1, 4, 7, 9), offsets(1, 36, 4, 5), torch.randn(6, 2, 3, 3)]
    assert_matches(
        lambda *tensors: dcn.deform_conv(*tensors, 2, 1, 1, 2, 2),
        lambda *tensors: deform_conv2d(*tensors, stride=2, padding=1),
        [each.to(dtype) for each in inputs],
    )


@each_dtype
def test_modulated_convolution_is_torchvisions(dtype):
    def reference(input, offset, mask, weight, bias):
        return deform_conv2d(input, offset, weight, bias, padding=2, dilation=2, mask=mask)

    inputs = [torch.randn(2, 4, 6, 7), offsets(2, 36, 6, 7), torch.rand(2, 18, 6, 7), torch.randn(6, 2, 3, 3)]
    inputs = [each.to(dtype) for each in (*inputs, torch.randn(6))]
    assert_matches(lambda *tensors: dcn.modulated_deform_conv(*tensors, 1, 2, 2, 2, 2), reference, inputs)


@each_dtype
def test_fused_activation(dtype):
    assert_matches(
        lambda input, bias: fused_act.fused_leaky_relu(input, bias, 0.25, 1.5),
        lambda input, bias: 1.5 * leaky_relu(input + bias[:, None, None], 0.25),
        [torch.randn(2, 5, 9, 11).to(dtype), torch.randn(5).to(dtype)],
    )


# Its six tiled kernels, and the general one.
FILTERS = [(1, 1, 4), (1, 1, 3), (2, 1, 4), (2, 1, 2), (1, 2, 4), (1, 2, 2), (3, 2, 5)]


@pytest.mark.parametrize(
    ("dtype", "up", "down", "taps"),
    [(torch.float32, *each) for each in FILTERS] + [(torch.float64, 2, 1, 4), (torch.float16, 2, 1, 4)],
    ids=str,
)
def test_resampling_is_its_python_reference(dtype, up, down, taps):
    kernel = torch.randn(taps, taps).to(dtype)
    assert_matches(
        lambda input: resampling.upfirdn2d(input, kernel.cuda(), up, down, (2, 1)),
        lambda input: resampling.upfirdn2d_native(input, kernel.double(), up, up, down, down, 2, 1, 2, 1),
        [torch.randn(1, 2, 19, 70).to(dtype)],
        precision=torch.float32,  # of its tiles in shared memory
    )


def test_every_function_was_checked():
    watch.assert_complete()
