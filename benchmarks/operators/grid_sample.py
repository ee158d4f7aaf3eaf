import functools
from collections.abc import Callable

import torch
import torch.nn.functional as F

from benchmarks.contest import Contest
from jitops import ops


def _torch(input: torch.Tensor, grid: torch.Tensor) -> torch.Tensor:
    return F.grid_sample(input, grid, align_corners=False)


@functools.cache
def _compiled() -> Callable[..., torch.Tensor]:
    """Not at import, since loading the compiler takes seconds."""
    return torch.compile(_torch, dynamic=False)


CONTESTS = {
    "grid_sample": Contest(
        ours=ops.grid_sample,
        peers={"torch": _torch, "torch.compile": lambda **arguments: _compiled()(**arguments)},
        features=("input",),
        differentiable=("input", "grid"),
        peer_also_casts=("grid",),
    ),
}
