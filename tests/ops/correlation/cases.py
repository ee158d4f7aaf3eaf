import torch

from jitops import ops
from support.cases import Case, awkward_leaf


def cases(given):
    first, second = given.leaf(2, 3, 5, 4), given.leaf(2, 3, 5, 4)
    return {
        "correlation": Case(ops.correlation, first, second),
        "correlation options": Case(ops.correlation, first, second, 2, 1, 2, 1, 2, 2),
    }


def exercise(device):
    for dtype, settings in [(torch.float32, (1, 4)), (torch.float16, (3, 2, 2, 1, 1, 2))]:
        inputs = [awkward_leaf(device, 2, 9, 5, 35, dtype=dtype, wild=True) for _ in range(2)]
        output = ops.correlation(*inputs, *settings)
        output.backward(torch.ones_like(output))
