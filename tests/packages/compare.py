"""Holds an extension's results against a reference that runs on the CPU in float64."""

import torch

FLOATS = [torch.float32, torch.float64]
FLOATS_AND_HALF = [*FLOATS, torch.float16]
# The largest error allowed, as a fraction of the largest expected value.
TOLERANCES = {torch.float64: 1e-12, torch.float32: 1e-5, torch.float16: 1e-2, torch.bfloat16: 4e-2}


def assert_near(actual, expected, precision=None):
    """`precision` is for kernels that compute in a narrower type than they store."""
    scale = expected.abs().max().item()
    assert scale > 0
    tolerance = max(TOLERANCES[actual.dtype], TOLERANCES[precision or actual.dtype]) * scale
    torch.testing.assert_close(actual.detach().cpu().double(), expected.detach().double(), rtol=0, atol=tolerance)


def assert_equal(actual, expected):
    torch.testing.assert_close(actual.cpu(), expected, rtol=0, atol=0, check_dtype=False)


def with_gradients(reference, inputs):
    """Returns the result, a random gradient of it in the first input's dtype, and the inputs' gradients."""
    leaves = [each.detach().double().requires_grad_() for each in inputs]
    result = reference(*leaves)
    upstream = torch.randn(result.shape).to(inputs[0].dtype)
    return result.detach(), upstream, torch.autograd.grad(result, leaves, upstream.double())


def assert_matches(function, reference, inputs, precision=None):
    """Forward and backward, for a function that autograd can differentiate."""
    expected, upstream, gradients = with_gradients(reference, inputs)
    leaves = [each.clone().cuda().requires_grad_() for each in inputs]
    actual = function(*leaves)
    assert_near(actual, expected, precision)
    assert_all_near(torch.autograd.grad(actual, leaves, upstream.cuda()), gradients, precision)


def assert_all_near(actuals, expecteds, precision=None):
    for actual, expected in zip(actuals, expecteds, strict=True):
        assert_near(actual, expected, precision)


def offsets(*shape):
    """Odd eighths within 2 pixels: exact in every dtype, and clear of the whole pixels at which gradients jump."""
    return (2 * torch.randint(-8, 8, shape) + 1) / 8


def on_gpu(*tensors):
    return [each.contiguous().cuda() for each in tensors]
