"""Its two libraries are built by its own calls of load(), and called from TorchScript."""

import pytest
import torch
from sru import ops
from sru.cuda_functional import ElementwiseRecurrence

from packages.compare import FLOATS_AND_HALF, assert_matches, assert_near
from packages.watch import watch_operators

LENGTH, BATCH, WIDTH = 5, 3, 7
# Matrices in the product, activation, whether there is a skip term, and whether each step has its own weights.
# The first has kernels of its own.
FORMS = [(3, 0, True, False), (4, 1, True, True), (3, 1, False, False)]
each_form = pytest.mark.parametrize(("matrices", "activation", "skips", "is_custom"), FORMS)
each_direction = pytest.mark.parametrize("is_two_way", [False, True])


def samples(matrices, is_custom, is_two_way):
    """The product, the input, the gates' weights and biases, and the first state. Then which steps are padding."""
    width = WIDTH * (1 + is_two_way)
    steps = (LENGTH, BATCH)
    weights = (*steps, 2 * width) if is_custom else (2 * width,)
    shapes = [(*steps, width * matrices), (*steps, width), weights, (2 * width,), (BATCH, width)]
    return [torch.randn(shape) for shape in shapes], torch.rand(steps) < 0.2


def joined(outputs, last_state):
    return torch.cat([outputs, last_state[None]])


@each_form
@each_direction
@pytest.mark.parametrize("dtype", FLOATS_AND_HALF, ids=str)
def test_kernels_are_its_python_reference(dtype, is_two_way, matrices, activation, skips, is_custom):
    inputs, padding = samples(matrices, is_custom, is_two_way)
    inputs, dropout = [each.to(dtype) for each in inputs], 2.0 * (torch.rand_like(inputs[4]) < 0.8)

    def through(recurrence):
        def run(*leaves):
            like = leaves[0]
            # Autograd refuses to differentiate with respect to an input that is not used.
            leaves = leaves if len(leaves) == 5 else (like, inputs[1].to(like), *leaves[1:])
            masks = [torch.tensor([1.5]).to(like), dropout.to(like), padding.to(like.device)]
            return joined(*recurrence(*leaves, activation, WIDTH, is_two_way, skips, *masks))

        return run

    used = inputs if skips and matrices == 3 else [inputs[0], *inputs[2:]]
    # Its kernels call expf and tanhf, whatever the dtype.
    assert_matches(through(ElementwiseRecurrence.apply), through(ops.elementwise_recurrence_naive), used, torch.float32)


@each_form
@each_direction
def test_cpu_code_is_its_python_reference(is_two_way, matrices, activation, skips, is_custom):
    # Its own bug: going backwards, it takes each step's own weights from the wrong step.
    inputs, padding = samples(matrices, is_custom and not is_two_way, is_two_way)
    settings = [activation, WIDTH, is_two_way, skips, torch.tensor([1.5]), None, padding]
    expected = ops.elementwise_recurrence_naive(*(each.double() for each in inputs), *settings)
    assert_near(joined(*ops.elementwise_recurrence_inference(*inputs, *settings)), joined(*expected))


def test_every_function_was_checked():
    watch_operators("sru_cuda").assert_complete()
    watch_operators("sru_cpu").assert_complete(host_only={"cpu_forward", "cpu_bi_forward"})
