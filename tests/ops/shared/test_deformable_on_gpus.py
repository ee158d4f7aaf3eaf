"""What ms_deform_attn and deform_conv2d promise about GPUs and their hosts."""

import pytest
import torch

from jitops import ops
from ops.deform_conv2d.test_deform_conv2d import TENSORS
from ops.deform_conv2d.test_deform_conv2d import problem as convolution
from ops.ms_deform_attn.test_ms_deform_attn import FLOATS
from ops.ms_deform_attn.test_ms_deform_attn import problem as attention
from support.gradients import with_gradients

pytestmark = pytest.mark.gpu
both = pytest.mark.parametrize(
    ("function", "problem", "wanted"),
    [(ops.ms_deform_attn, attention, FLOATS), (ops.deform_conv2d, convolution, TENSORS)],
    ids=["attention", "convolution"],
)


@both
def test_a_graph_captures_both_passes(function, problem, wanted):
    """It could not if either waited for the GPU, or left the current stream."""
    arguments, grad = problem(device="cuda")
    eager = with_gradients(function, arguments, grad, wanted)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = with_gradients(function, arguments, grad, wanted)
    for _ in range(2):
        graph.replay()
    torch.testing.assert_close(captured, eager, rtol=1e-4, atol=1e-4)


@both
def test_cupy(function, problem, wanted):
    cupy = pytest.importorskip("cupy")
    arguments, _ = problem(device="cuda")
    got = function(**{name: cupy.asarray(each) if torch.is_tensor(each) else each for name, each in arguments.items()})
    torch.testing.assert_close(torch.from_numpy(got.get()), function(**arguments).cpu(), rtol=1e-4, atol=1e-4)


def assert_same_at_the_end(function, arguments, grad, wanted, name, huge, end, **changes):
    """With the argument `name` moved to the `end` of a huge tensor, nothing else changes."""
    arguments, grad = arguments | {name: arguments[name].half()}, grad.half()
    want = with_gradients(function, arguments, grad, wanted)
    huge[end] = arguments[name]
    got = with_gradients(function, arguments | changes | {name: huge}, grad, wanted)
    torch.testing.assert_close(got | {name: got[name][end]}, want, rtol=4e-3, atol=2e-2)


def zeros_beyond_32_bits(*shape):
    if torch.cuda.mem_get_info()[0] < 40 * 2**30:
        pytest.skip("too little GPU memory")
    zeros = torch.zeros(shape, dtype=torch.float16, device="cuda")
    assert zeros.numel() > 2**31
    return zeros


@pytest.mark.xdist_group("huge")
def test_a_value_beyond_32_bits():
    arguments, grad = attention(images=1, device="cuda")
    huge, starts = zeros_beyond_32_bits(1, 2**25 + 41, 2, 32), arguments["level_start_index"] + 2**25
    end = (slice(None), slice(2**25, None))
    assert_same_at_the_end(ops.ms_deform_attn, arguments, grad, FLOATS, "value", huge, end, level_start_index=starts)


@pytest.mark.xdist_group("huge")
def test_an_input_beyond_32_bits():
    """Each image has one output, whose taps move to the last rows and columns."""
    arguments, grad = convolution((1, 16, 9, 9), stride=9, padding=0, device="cuda")
    arguments["offset"] = arguments["offset"].abs()
    huge, end = zeros_beyond_32_bits(1, 16, 11609, 11609), (..., slice(-9, None), slice(-9, None))
    changes = {"offset": arguments["offset"] + 11600, "stride": 11609}
    assert_same_at_the_end(ops.deform_conv2d, arguments, grad, TENSORS, "input", huge, end, **changes)
