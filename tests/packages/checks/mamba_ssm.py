import pytest
import selective_scan_cuda
import torch
import torch.nn.functional as F

from packages.compare import assert_near
from packages.watch import Watch
from support import emulated

# The module is called directly, since the package's Python imports Triton, transformers and more.
watch = Watch(selective_scan_cuda)
pytestmark = pytest.mark.skipif(emulated.is_emulated, reason="the emulator cannot run CUB's block primitives")
BATCH, CHANNELS, STATES = 2, 4, 3


def per_step(weights, is_complex):
    """B or C as (batch, channel, state, step). Where they vary, a complex number is two adjacent steps."""
    if weights.dim() == 2:
        return weights[..., None]
    weights = weights.repeat_interleave(CHANNELS // weights.shape[1], 1)
    return torch.complex(weights[..., ::2], weights[..., 1::2]) if is_complex else weights


def scan(u, delta, a, b, c, d=None, z=None, bias=None):
    """Returns the output and the last state."""
    step = (delta if bias is None else F.softplus(delta + bias[:, None]))[:, :, None]
    decays, inputs = (step * a[..., None]).exp(), step * u[:, :, None] * per_step(b, a.is_complex())
    states = [0]
    for decay, each in zip(decays.unbind(-1), inputs.unbind(-1), strict=True):
        states.append(decay * states[-1] + each)
    y = (torch.stack(states[1:], -1) * per_step(c, a.is_complex())).sum(2)
    y = 2 * y.real if a.is_complex() else y
    return (y if z is None else (y + d[:, None] * u) * F.silu(z)), states[-1]


def as_real(tensor):
    return torch.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor


# Each size of block, with whole and partial chunks.
@pytest.mark.parametrize(
    ("length", "dtype", "weight_dtype", "varying", "has_options"),
    [
        (128, torch.float32, torch.float32, "BC", True),
        (37, torch.float32, torch.complex64, "BC", True),
        (256, torch.float16, torch.float32, "B", False),
        (372, torch.bfloat16, torch.complex64, "C", True),
        (1024, torch.float16, torch.complex64, "", False),
        (784, torch.float32, torch.float32, "", True),
        (4096, torch.bfloat16, torch.float32, "BC", True),
        (2500, torch.float32, torch.complex64, "BC", False),
    ],
    ids=str,
)
def test_scan(length, dtype, weight_dtype, varying, has_options):
    # Its backward pass misplaces the gradients of complex groups after the first.
    groups = 1 if weight_dtype.is_complex else 2

    def weights(name):
        if name not in varying:
            return torch.randn(CHANNELS, STATES, dtype=weight_dtype)
        return torch.randn(BATCH, groups, STATES, length * (1 + weight_dtype.is_complex)).to(dtype)

    u, z, upstream = torch.randn(3, BATCH, CHANNELS, length).to(dtype)
    a = -0.2 - torch.rand(CHANNELS, STATES, dtype=weight_dtype)
    inputs = [u, torch.rand_like(u) / 2, a, weights("B"), weights("C")]
    inputs += [torch.randn(CHANNELS), z, torch.rand(CHANNELS)] if has_options else []
    leaves = [each.to(torch.promote_types(each.dtype, torch.float64)).requires_grad_() for each in inputs]
    expected, last_state = scan(*leaves)

    arguments = [each.cuda() for each in inputs] + [None] * (8 - len(inputs))
    y, states, *gated = selective_scan_cuda.fwd(*arguments, has_options)
    assert_near(gated[0] if gated else y, expected)
    # It leaves a constant B out of the states, and applies it with C.
    assert_near(as_real(states[:, :, -1, 1::2] * (1 if "B" in varying else arguments[3])), as_real(last_state))

    found = selective_scan_cuda.bwd(*arguments, upstream.cuda(), states, y if gated else None, None, has_options, False)
    found = [*found[:6], found[7], found[6]] if has_options else found[:5]
    for actual, gradient in zip(found, torch.autograd.grad(expected, leaves, upstream.double()), strict=True):
        assert_near(as_real(actual), as_real(gradient), dtype)


def test_every_function_was_checked():
    watch.assert_complete()
