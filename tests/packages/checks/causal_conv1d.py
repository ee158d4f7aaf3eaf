import causal_conv1d_cuda
import pytest
import torch
import torch.nn.functional as F
from causal_conv1d import causal_conv1d_fn, causal_conv1d_update

from packages.compare import assert_equal, assert_matches, assert_near, on_gpu
from packages.watch import Watch
from support import emulated

watch = Watch(causal_conv1d_cuda)
uses_cub = pytest.mark.skipif(emulated.is_emulated, reason="the emulator cannot run CUB's block primitives")
each_filter = pytest.mark.parametrize(
    ("dtype", "width"), [(torch.float32, 4), (torch.float16, 3), (torch.bfloat16, 2)], ids=str
)
CHANNELS = 16


def convolution(x, weight, bias, before=None):
    """`before` has the steps that precede x, which are otherwise zeros."""
    x = F.pad(x, (weight.shape[1] - 1, 0)) if before is None else torch.cat([before, x], -1)
    return F.silu(F.conv1d(x, weight[:, None], bias, groups=CHANNELS))


def random_inputs(dtype, width, length):
    return [torch.randn(2, CHANNELS, length).to(dtype), torch.randn(CHANNELS, width), torch.randn(CHANNELS)]


@uses_cub
@each_filter
@pytest.mark.parametrize("length", [151, 2048])
def test_channels_first(dtype, width, length):
    def function(*tensors):
        return causal_conv1d_fn(*tensors, activation="silu")

    assert_matches(function, convolution, random_inputs(dtype, width, length), dtype)


@each_filter
def test_channels_last_with_initial_states(dtype, width):
    def function(x, weight, bias, before):
        x, before = (each.mT.contiguous().mT for each in (x, before))
        return causal_conv1d_fn(x, weight, bias, initial_states=before, activation="silu")

    inputs = [*random_inputs(dtype, width, 151), torch.randn(2, CHANNELS, width - 1).to(dtype)]
    assert_matches(function, convolution, inputs, dtype)


@each_filter
def test_update(dtype, width):
    x, weight, bias = random_inputs(dtype, width, 2)
    before = torch.randn(2, CHANNELS, width - 1).to(dtype)
    state = before.clone().cuda()
    actual = causal_conv1d_update(x.cuda(), state, *on_gpu(weight, bias), activation="silu")
    assert_near(actual, convolution(*(each.double() for each in (x, weight, bias, before))))
    assert_equal(state, torch.cat([before, x], -1)[..., 1 - width :])


def test_every_function_was_checked():
    watch.assert_complete()
