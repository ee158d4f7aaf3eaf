import pytest
import torch
import torchsort
from torchsort import isotonic_cpu, isotonic_cuda

from packages.compare import FLOATS, FLOATS_AND_HALF, assert_near, with_gradients
from packages.watch import Watch

watches = {"cuda": Watch(isotonic_cuda), "cpu": Watch(isotonic_cpu)}
MODULES = {"cuda": isotonic_cuda, "cpu": isotonic_cpu}
CASES = [("cuda", dtype) for dtype in FLOATS_AND_HALF] + [("cpu", dtype) for dtype in FLOATS]


def falling_fit(pooled, length):
    """Isotonic regression by its min-max formula. `pooled` gives the value that a slice takes as one block."""

    def fit(index):
        ends = range(index + 1, length + 1)
        highest = [torch.stack([pooled(slice(start, end)) for end in ends]).amax(0) for start in range(index + 1)]
        return torch.stack(highest).amin(0)

    return torch.stack([fit(index) for index in range(length)], 1)


def saw_teeth(dtype):
    """Runs that rise, each well below the last, so that rounding cannot change which values are pooled."""
    return (torch.tensor([3, 3.5, 4, 2, -1, -0.5, 0, 0.5, -3, -2.5]) + torch.rand(5, 10) / 8).to(dtype)


@pytest.mark.parametrize(("device", "dtype"), CASES, ids=str)
def test_least_squares(device, dtype):
    values, module = saw_teeth(dtype), MODULES[device]
    expected, upstream, (gradient,) = with_gradients(lambda y: falling_fit(lambda run: y[:, run].mean(1), 10), [values])
    solution = module.isotonic_l2(values.to(device))
    assert_near(solution, expected)
    assert_near(module.isotonic_l2_backward(values.to(device), solution, upstream.to(device)), gradient)


@pytest.mark.parametrize(("device", "dtype"), CASES, ids=str)
def test_entropy(device, dtype):
    values, weights, module = saw_teeth(dtype), (torch.rand(5, 10) / 8).to(dtype), MODULES[device]

    def reference(y):
        return falling_fit(lambda run: y[:, run].logsumexp(1) - weights.double()[:, run].logsumexp(1), 10)

    expected, upstream, (gradient,) = with_gradients(reference, [values])
    solution = module.isotonic_kl(values.to(device), weights.to(device))
    assert_near(solution, expected)
    assert_near(module.isotonic_kl_backward(values.to(device), solution, upstream.to(device)), gradient)


def test_its_python_ranks_values_that_are_far_apart():
    ranks = torch.stack([torch.randperm(12) + 1.0 for _ in range(3)])
    assert_near(torchsort.soft_rank(2 * ranks.cuda()), ranks)


def test_every_function_was_checked():
    watches["cuda"].assert_complete()
    watches["cpu"].assert_complete(host_only=watches["cuda"].exported)
