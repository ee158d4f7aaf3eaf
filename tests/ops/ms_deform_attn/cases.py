import functools

import torch

from jitops import ops
from support.cases import Case, awkward_leaf, may_add_atomically, preferring


def cases(given):
    shapes, starts = torch.tensor([[3, 4], [2, 2]], device=given.device), torch.tensor([0, 12], device=given.device)
    locations, weights = given.leaf(2, 5, 2, 2, 3, 2), given.leaf(2, 5, 2, 2, 3)
    return {
        "ms_deform_attn": Case(ops.ms_deform_attn, given.leaf(2, 16, 2, 4), shapes, starts, locations, weights),
    }


def exercise(device):
    leaf = functools.partial(awkward_leaf, device)
    value = leaf(2, 50, 3, 24, dtype=torch.float16).requires_grad_(may_add_atomically(device))
    locations, weights = leaf(2, 50, 3, 3, 3, 2, wild=True), leaf(2, 50, 3, 3, 3)
    for last in ([2, 3, 44], [2, 3, 45], [-2, -3, 44], [2**40, 2**40, -1]):
        levels = torch.tensor([[9, 4, 0], [2, 4, 36], last], device=device)
        output = ops.ms_deform_attn(value, levels[:, :2], levels[:, 2], locations, weights)
        output.backward(torch.ones_like(output))
    value = leaf(2, 50, 3, 32, dtype=torch.float16).requires_grad_(may_add_atomically(device))
    for candidate in ("ms_deform_attn: warps", "ms_deform_attn backward: warps", "ms_deform_attn backward: gather"):
        with preferring(candidate):
            output = ops.ms_deform_attn(value, levels[:, :2], levels[:, 2], locations, weights)
            output.backward(torch.ones_like(output))
    levels = torch.tensor([[5, 10, 0]], device=device)
    locations, weights = leaf(1, 4099, 1, 1, 1, 2), leaf(1, 4099, 1, 1, 1)
    ops.ms_deform_attn(leaf(1, 50, 1, 4), levels[:, :2], levels[:, 2], locations, weights)
