import torch

from jitops import ops
from support.cases import Case


def cases(given):
    return {
        "lane_interp": Case(ops.lane_interp, given.leaf(2, 3, 5, 2), given.uniform(7), 1),
    }


def exercise(device):
    for count in (0, 1, 7):
        ops.lane_interp(torch.randn(2, 3, count, 2, device=device), torch.rand(50, device=device), 0)
