import pytest
import torch
from inplace_abn import _backend, functions
from torch.nn import functional

from packages.compare import FLOATS, FLOATS_AND_HALF, assert_all_near, assert_near, on_gpu, with_gradients
from packages.watch import Watch

watch = Watch(_backend)
EPS = 2**-10  # exact as the float that the kernels take
ACTIVATIONS = {"leaky_relu": functional.leaky_relu, "elu": functional.elu, "identity": lambda x, _: x}
CASES = [("cuda", dtype) for dtype in FLOATS_AND_HALF] + [("cpu", dtype) for dtype in FLOATS]


@pytest.mark.parametrize(("device", "dtype"), CASES, ids=str)
@pytest.mark.parametrize(
    ("activation", "is_training", "is_affine"),
    [("leaky_relu", True, True), ("elu", False, True), ("identity", True, False), ("leaky_relu", False, False)],
)
def test_normalisation_is_torchs(device, dtype, activation, is_training, is_affine):
    wide = torch.promote_types(dtype, torch.float32)
    inputs = [(torch.rand(4, 3, 4, 8) * 3 - 1).to(dtype)]
    inputs += [torch.tensor(each, dtype=wide) for each in ([0.75, -0.5, 1], [0.25, 0.5, 0]) if is_affine]
    running = [torch.rand(3).to(wide), torch.rand(3).to(wide) + 1]
    expected_running = [each.to(torch.float64, copy=True) for each in running]

    def reference(x, weight=None, bias=None):
        scale = weight.abs() + EPS if is_affine else None
        normalised = functional.batch_norm(x, *expected_running, scale, bias, is_training, 0.25, EPS)
        return ACTIVATIONS[activation](normalised, 0.5)

    expected, upstream, gradients = with_gradients(reference, inputs)
    leaves, running = [each.to(device).requires_grad_() for each in inputs], [each.to(device) for each in running]
    affine = leaves[1:] or [None, None]
    actual = functions.inplace_abn(leaves[0].clone(), *affine, *running, is_training, 0.25, EPS, activation, 0.5)
    assert_near(actual, expected)
    assert_all_near(torch.autograd.grad(actual, leaves, upstream.to(device)), gradients, precision=dtype)
    assert_all_near(running, expected_running)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_statistics_of_parts_give_those_of_the_whole(dtype):
    x = torch.randn(9, 40, dtype=dtype)
    parts = [(part.mean(0), part.var(0, False), torch.tensor([len(part)])) for part in x.split([2, 3, 4])]
    mean, variance, count = _backend.reduce_statistics(*on_gpu(*map(torch.stack, zip(*parts, strict=True))))
    assert_all_near([mean, variance], [x.double().mean(0), x.double().var(0, False)])
    assert count.tolist() == [9]


def test_every_function_was_checked():
    watch.assert_complete(host_only={"backward_test"})
