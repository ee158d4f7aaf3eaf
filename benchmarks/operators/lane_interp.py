from functools import partial
from random import Random

import torch

from benchmarks.contest import Contest
from benchmarks.inputs import Arguments, between
from jitops import ops


def lane_interp(batch: int = 32, lanes: int = 4, points: int = 35, locations: int = 72) -> Arguments:
    y = torch.linspace(250, 590, points).expand(batch, lanes, points)
    x = 1640 * torch.rand(batch, lanes, 1) + torch.randn(batch, lanes, 1) * (y - 250)
    return {"points": torch.stack([x, y], -1), "locations": torch.linspace(250, 590, locations), "direction": 0}


CONTESTS = {"lane_interp": Contest(ours=ops.lane_interp)}
WORKLOADS = {"lane_interp/culane": lane_interp}


def _lanes(random: Random) -> partial[Arguments]:
    """Ultra-Fast Lane Detection on CULane, TuSimple and CurveLanes."""
    return partial(
        lane_interp,
        batch=random.choice([8, 16, 32, 64]),
        lanes=random.choice([4, 10]),
        points=between(random, 18, 80),
        locations=random.choice([41, 56, 72, 81]),
    )


SWEEP = {"lane_interp/lanes": _lanes}
