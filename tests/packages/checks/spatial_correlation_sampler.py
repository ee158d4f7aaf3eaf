import pytest
import spatial_correlation_sampler_backend as backend
import torch

from packages import references
from packages.compare import FLOATS_AND_HALF, assert_all_near, assert_near, with_gradients
from packages.watch import Watch

watch = Watch(backend)
# Kernel, patch, padding, dilation, the patch's dilation, and stride.
FLOW = ((1, 1), (3, 3), (0, 0), (1, 1), (1, 1), (1, 1))
UNEVEN = ((3, 2), (3, 5), (1, 2), (1, 2), (2, 1), (2, 1))
CASES = [("cuda", dtype) for dtype in (*FLOATS_AND_HALF, torch.bfloat16)] + [("cpu", torch.float64)]


@pytest.mark.parametrize("settings", [FLOW, UNEVEN], ids=["flow", "uneven"])
@pytest.mark.parametrize(("device", "dtype"), CASES, ids=str)
def test_forward_and_backward(device, dtype, settings):
    images = [torch.randn(2, 3, 5, 6).to(dtype) for _ in range(2)]
    expected, upstream, gradients = with_gradients(lambda *pair: references.correlation(*pair, *settings), images)
    images, numbers = [image.to(device) for image in images], sum(settings, ())
    assert_near(backend.forward(*images, *numbers), expected)
    assert_all_near(backend.backward(*images, upstream.to(device), *numbers), gradients)


def test_every_function_was_checked():
    watch.assert_complete()
