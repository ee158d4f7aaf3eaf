import torch

from benchmarks.contest import Contest
from benchmarks.inputs import Arguments
from jitops import ops


def lane_interp() -> Arguments:
    y = torch.linspace(250, 590, 35).expand(32, 4, 35)
    x = 1640 * torch.rand(32, 4, 1) + torch.randn(32, 4, 1) * (y - 250)
    return {"points": torch.stack([x, y], -1), "locations": torch.linspace(250, 590, 72), "direction": 0}


CONTESTS = {"lane_interp": Contest(ours=ops.lane_interp)}
WORKLOADS = {"lane_interp/culane": lane_interp}
