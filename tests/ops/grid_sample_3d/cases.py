import torch

from jitops import ops
from support.cases import NAN, Case, may_add_atomically


def cases(given):
    grid = given.leaf(2, 2, 3, 2, 3, scale=3, shift=-1.5)
    return {"grid_sample volume": Case(ops.grid_sample, given.leaf(2, 4, 3, 2, 4), grid, "bilinear", "reflection")}


def exercise(device):
    grid = torch.rand(2, 3, 5, 7, 3, device=device) * 3 - 1.5
    grid[0, 0, 0, :2] = torch.tensor([[NAN, 1, 1e30], [-1, -1, float("-inf")]])
    grid[1, 1] = 0.1  # too many for one cell's list
    for channels in (6, 36):
        input = torch.randn(2, channels, 4, 3, 9, device=device, requires_grad=may_add_atomically(device))
        output = ops.grid_sample(input, grid.requires_grad_())
        output.backward(torch.ones_like(output))
