"""What the benchmark must know about an operator. Each module in operators/ has a dict of these, CONTESTS."""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

from benchmarks import operators

Implementation = Callable[..., torch.Tensor]


@dataclass(frozen=True)
class Contest:
    # Takes a workload's arguments, and `channels_last=True` in rows of that layout.
    ours: Implementation
    # By the names in targets.csv. Unusual workloads take the first, or the generic kernel if there is none.
    peers: dict[str, Implementation] = field(default_factory=dict)
    # Checks a row whose peer cannot run, in place of the generic kernel.
    reference: Implementation | None = None
    # The arguments that take a row's dtype and layout.
    features: tuple[str, ...] = ()
    # The arguments whose gradients a backward row computes.
    differentiable: tuple[str, ...] = ()
    # Other float arguments that the peer needs in the features' dtype. Ours keep float32.
    peer_also_casts: tuple[str, ...] = ()


def taking_rois(function: Implementation) -> Implementation:
    """Workloads call the boxes of a pooler `rois`."""
    return lambda rois, **arguments: function(boxes=rois, **arguments)


def all_contests() -> dict[str, Contest]:
    contests: dict[str, Any] = {}
    for module in pkgutil.iter_modules(operators.__path__):
        contests |= importlib.import_module(f"{operators.__name__}.{module.name}").CONTESTS
    return contests
