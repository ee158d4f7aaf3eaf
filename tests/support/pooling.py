"""What the tests of the operators that pool boxes share."""

import torch

from support.backends import assert_rounded_from, relaid

LAYOUTS = ["contiguous", "channels_last", "sliced", "transposed", "misaligned"]


def pool_and_spread(function, input, grad, *arguments, **options):
    input = input.detach().requires_grad_()
    output = function(input, *arguments, **options)
    return output, torch.autograd.grad(output, input, grad)[0]


def compare(backend, function, oracle, input, grad, rois, *settings, layout="contiguous"):
    """Checks both passes against the oracle's in float64, and returns the output."""
    exact = pool_and_spread(oracle, input.double(), grad.double(), rois.double(), *settings)
    tensors = (relaid(backend(input), layout), relaid(backend(grad), layout), relaid(backend(rois), "sliced"))
    results = pool_and_spread(function, *tensors, *settings)
    for got, want in zip(results, exact, strict=True):
        assert got.dtype == input.dtype
        assert_rounded_from(got, want)
    return results[0]
