"""Turns a row into calls that can be timed, and checks what they compute."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from benchmarks.contest import Implementation, Peer
from benchmarks.inputs import Arguments
from benchmarks.rows import Row
from jitops import _native

Work = Callable[[], tuple[Tensor, ...]]

# Relative to the result's norm. Rounding to float16 alone gives 2e-4.
TOLERANCES = {torch.float32: 5e-5, torch.float16: 1e-3}
# This only shows that a peer does the same job. One that rounds a coordinate differently may put a point in the next
# pixel, and so give it quite another gradient.
PEER_TOLERANCE = 0.05


class Trial:
    """A row with its workload's arguments."""

    def __init__(self, row: Row, arguments: Arguments) -> None:
        self.row, self.contest = row, row.contest
        self.dtype: torch.dtype = getattr(torch, row.dtype)
        layout = torch.channels_last if row.layout == "channels_last" else torch.preserve_format
        self.arguments = _mapped(arguments, self.contest.features, lambda x: x.to(self.dtype, memory_format=layout))

    def ours(self) -> Work:
        options = {"channels_last": True} if self.row.layout == "channels_last" else {}
        return self._work(self.contest.ours, self.arguments | options)

    def theirs(self, peer: Peer) -> Work:
        return self._work(peer.run, peer.prepare(_mapped(self.arguments, peer.also_casts, lambda x: x.to(self.dtype))))

    def check_ours(self, work: Work) -> None:
        for got, want in zip(work(), self.expected, strict=True):
            error = self._error(got, want)
            if not error <= TOLERANCES.get(got.dtype, 0):
                raise AssertionError(f"jitops' result differs, with relative error {error:.1e}")

    def check_theirs(self, work: Work) -> None:
        """Only in float32: most peers round coordinates to the features' dtype, and are then far off."""
        if self.dtype != torch.float32:
            return
        for got, want in zip(work(), self.expected, strict=True):
            error = _unshared(got, want) if self.contest.keeps_a_set else self._error(got, want)
            if not error <= PEER_TOLERANCE:
                raise AssertionError(f"the peer's result differs, with relative error {error:.1e}")

    @cached_property
    def expected(self) -> tuple[Tensor, ...]:
        """In float32, since in float16 the peer would be the one in error."""
        exact = _mapped(self.arguments, self.contest.features, Tensor.float)
        if oracle := self.contest.reference or next(iter(self.contest.peers.values()), None):
            return self._work(oracle, exact)()
        with generic_kernels():
            return self._work(self.contest.ours, exact)()

    def _error(self, got: Tensor, want: Tensor) -> float:
        """For indices, the share that differ."""
        if got.shape != want.shape:
            raise AssertionError(f"a result has the shape {list(got.shape)}, and should have {list(want.shape)}")
        if not got.is_floating_point():
            return float((self.contest.comparable(got) != self.contest.comparable(want)).float().mean())
        # A level of a pyramid that has no rois has a gradient of zero.
        return float((got.float() - want).norm() / want.norm().clamp(min=1e-30))

    def _work(self, function: Implementation, arguments: Arguments) -> Work:
        if self.row.kind != "backward":
            return lambda: (function(**arguments),)
        leaves = []

        def as_leaf(tensor: Tensor) -> Tensor:
            leaves.append(tensor.detach().requires_grad_())
            return leaves[-1]

        output = function(**_mapped(arguments, self.contest.differentiable, as_leaf))
        # The same values for every implementation, each in its own output's layout.
        generator = torch.Generator(output.device).manual_seed(1)
        values = torch.randn(output.shape, device=output.device, generator=generator)
        grad = torch.empty_like(output).copy_(values.to(self.dtype))
        return lambda: torch.autograd.grad(output, leaves, grad, retain_graph=True)


def _unshared(first: Tensor, second: Tensor) -> float:
    """The share of the indices that only one of two lists has."""
    return 1 - float(torch.isin(first, second).sum()) / max(len(first), len(second))


def _mapped(arguments: Arguments, names: tuple[str, ...], change: Callable[[Tensor], Tensor]) -> Arguments:
    def changed(value: Any) -> Any:
        return [change(item) for item in value] if isinstance(value, list) else change(value)

    return arguments | {name: changed(arguments[name]) for name in names if name in arguments}


@contextmanager
def generic_kernels() -> Iterator[None]:
    _native.set_extra_flags(_native.GENERIC_ONLY)
    try:
        yield
    finally:
        _native.set_extra_flags(0)
