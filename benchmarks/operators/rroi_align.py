from typing import Any

import torch

from benchmarks.contest import Contest
from jitops import ops


def _ours(input: torch.Tensor, rois: torch.Tensor, **arguments: Any) -> torch.Tensor:
    return ops.rroi_align(input, rois, **arguments)


CONTESTS = {"rroi_align": Contest(ours=_ours, features=("input",), differentiable=("input",))}
