import pytest
import torch
from DCNv4 import ext

from packages import references
from packages.compare import assert_all_near, assert_near, offsets, on_gpu, with_gradients
from packages.watch import Watch

watch = Watch(ext)
GROUPS, CHANNELS = 4, 16
# With the number of channels that a thread takes, which picks the vector type. Its kernels take no float64.
each_dtype = pytest.mark.parametrize(
    ("dtype", "per_thread"), [(torch.float32, 4), (torch.float32, 2), (torch.float16, 8), (torch.bfloat16, 4)], ids=str
)


def launch_shape(per_thread):
    """Two queries to a block."""
    return per_thread, 2 * GROUPS * CHANNELS // per_thread


def convolution(value, packed, taps):
    """Each group has an (x, y) offset for every tap, and then a weight for every tap."""
    _, height, width, _ = value.shape
    packed = packed.flatten(1, 2)[..., : GROUPS * len(taps) * 3].unflatten(2, (GROUPS, -1))
    shifts, weights = packed.split([2 * len(taps), len(taps)], -1)
    pixels = torch.cartesian_prod(torch.arange(height), torch.arange(width)).flip(1)
    centres = pixels[:, None, None] + torch.tensor(taps) + shifts.unflatten(-1, (-1, 2)) + 0.5
    locations = centres / torch.tensor([width, height])
    return references.weighted_samples(value.unflatten(3, (GROUPS, -1)), locations, weights).view_as(value)


@each_dtype
@pytest.mark.parametrize("remove_centre", [0, 1])
def test_convolution(dtype, per_thread, remove_centre):
    taps = [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y or not remove_centre]
    inputs = [torch.randn(2, 5, 6, GROUPS * CHANNELS).to(dtype), offsets(2, 5, 6, 112).to(dtype)]
    expected, upstream, gradients = with_gradients(lambda *tensors: convolution(*tensors, taps), inputs)
    layer = (*on_gpu(*inputs), 3, 3, 1, 1, 1, 1, 1, 1, GROUPS, CHANNELS, 1.0, 256)
    tuning = (remove_centre, *launch_shape(per_thread), False)
    assert_near(ext.dcnv4_forward(*layer, *tuning), expected)
    if dtype != torch.bfloat16:  # for which it allocates gradients of the wrong type
        assert_all_near(ext.dcnv4_backward(*layer, upstream.cuda(), *tuning), gradients)


@each_dtype
def test_attention(dtype, per_thread):
    shapes, points = [(4, 8), (2, 4)], 4

    def reference(value, packed):
        locations, scores = packed.split([4 * points, 2 * points], -1)
        weights = scores.softmax(-1).unflatten(-1, (2, points))
        return references.deformable_attention(value, shapes, locations.unflatten(-1, (2, points, 2)), weights)

    packed = torch.cat([offsets(2, 6, GROUPS, 4 * points) / 4 + 0.5, torch.randn(2, 6, GROUPS, 2 * points)], -1)
    inputs = [torch.randn(2, 40, GROUPS, CHANNELS).to(dtype), packed.to(dtype)]
    expected, upstream, gradients = with_gradients(reference, inputs)
    tensors = on_gpu(inputs[0], torch.tensor(shapes), torch.tensor([0, 32]), inputs[1])
    tuning = (64, points, *launch_shape(per_thread))
    assert_near(ext.flash_deform_attn_forward(*tensors, *tuning), expected)
    if dtype != torch.bfloat16:
        assert_all_near(ext.flash_deform_attn_backward(*tensors, upstream.cuda(), *tuning), gradients)


def test_every_function_was_checked():
    watch.assert_complete()
