"""What the benchmark must know about a family. Its module in operators/ has up to four dicts:

CONTESTS   for each operator, a Contest
WORKLOADS  for each "operator/name", a function that makes one call's keyword arguments, shaped like a model's, in
           float32 and contiguous. The family's .csv file says in which dtypes, layouts and passes each is timed.
EDGES      likewise, inputs far from the usual ones: a variant that wins elsewhere must not lose here
SWEEP      for each "operator/name", a function that draws a workload at random from the ranges that one kind of
           model uses. It returns a `partial` with keyword arguments, which the report shows as the shape.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import torch

from benchmarks import operators
from benchmarks.inputs import Arguments, Workload, on_device

Implementation = Callable[..., torch.Tensor]


@dataclass(frozen=True)
class Peer:
    """Someone else's implementation of an operator. It takes the same arguments as ours."""

    run: Implementation
    # Float arguments that it needs in the features' dtype. Ours keep float32.
    also_casts: tuple[str, ...] = ()
    # Gives it the arguments in the form that it likes best. That is not timed, since a model would do it once.
    prepare: Callable[[Arguments], Arguments] = dict
    serves: Callable[[Arguments], bool] = lambda arguments: True
    # Whether it compiles or tunes itself for each shape, for seconds or minutes.
    is_slow_to_start: bool = False
    # Each leaves its autotuner one tiling, for the rest of the process. So a warm-up can compile them side by side.
    tilings: Sequence[Callable[[], None]] = ()

    def __call__(self, *values: Any, **arguments: Any) -> torch.Tensor:
        return self.run(*values, **self.prepare(arguments))


@dataclass(frozen=True)
class Contest:
    # Takes a workload's arguments, and `channels_last=True` in rows of that layout.
    ours: Implementation
    # By the names in the .csv file. All are timed. The first checks every result, and the edges' bar is set against
    # it; if there is none, the generic kernel takes its place.
    peers: dict[str, Peer] = field(default_factory=dict)
    # Checks results in place of the first peer, if that is not exact.
    reference: Implementation | None = None
    # The arguments that take a row's dtype and layout.
    features: tuple[str, ...] = ()
    # The arguments whose gradients a backward row computes.
    differentiable: tuple[str, ...] = ()
    # Brings our indices and the peer's to one form before they are compared. It is not timed.
    comparable: Callable[[torch.Tensor], torch.Tensor] = torch.Tensor.long
    # Whether the result is a list of the indices kept, whose length may differ a little between implementations.
    keeps_a_set: bool = False
    # Whether a call waits for the GPU, so that only wall time is meaningful.
    waits: bool = False

    @property
    def passes(self) -> list[str]:
        return ["wall"] if self.waits else ["forward", "backward"] if self.differentiable else ["forward"]


def taking_rois(function: Implementation) -> Implementation:
    """Workloads call the boxes of a pooler `rois`."""
    return lambda rois, **arguments: function(boxes=rois, **arguments)


@functools.cache
def _gathered(table: str) -> dict[str, Any]:
    names = [f"{operators.__name__}.{module.name}" for module in pkgutil.iter_modules(operators.__path__)]
    return {key: value for name in names for key, value in getattr(importlib.import_module(name), table, {}).items()}


def all_contests() -> dict[str, Contest]:
    return _gathered("CONTESTS")


def usual_workloads() -> dict[str, Workload]:
    return _gathered("WORKLOADS")


def edge_workloads() -> dict[str, Workload]:
    return _gathered("EDGES")


def sweep_draws() -> dict[str, Callable[[Random], functools.partial[Arguments]]]:
    return _gathered("SWEEP")


def arguments_of(workload: str, device: str) -> Arguments:
    return on_device((usual_workloads() | edge_workloads())[workload], device)
