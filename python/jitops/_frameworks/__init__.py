"""Connects the runtime's operators to whichever array library a call uses."""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

from jitops import _native
from jitops._frameworks import arrays
from jitops._frameworks.import_hook import when_imported


class Derivative(NamedTuple):
    """An operator's backward pass, for libraries with autograd.

    `save` takes the operator's arguments, and returns what `backward` needs by name. `backward` takes
    the outputs' gradients, then those names, and returns the inputs' gradients by name.
    """

    save: Callable[..., dict[str, Any]]
    backward: Callable[..., dict[str, Any]]


class Operator:
    """One of the runtime's operators. It takes its signature's arguments, in order."""

    def __init__(self, name: str, derivative: Derivative | None = None) -> None:
        self.name = name
        self.native = _native.Operator(name)
        self.derivative = derivative
        self.torch_op: Any = None
        _operators.append(self)
        if _torch is not None:
            _torch.register(self)

    def __call__(self, *arguments: Any) -> Any:
        if _torch is not None and isinstance(arguments[0], _torch.TENSOR_TYPES):
            return _torch.call(self, arguments)
        return self.native.call(arrays.framework_of(self.name, arguments[0]), arguments, False)


def with_batch_column(operator: str, boxes: Sequence[Any], like: Any) -> Any:
    """Joins one array of boxes per image into one array, whose first column names the image."""
    is_torch = _torch is not None and isinstance(like, _torch.TENSOR_TYPES)
    library = _torch if is_torch else arrays
    for image, own in enumerate(boxes):
        if not library.is_like(own, like):
            raise TypeError(f"{operator}: boxes[{image}] must be a {type(like).__name__}, got {type(own).__name__}")
        if own.ndim != 2 or own.shape[1] != 4:
            raise ValueError(f"{operator}: boxes[{image}] must have shape [L, 4], got {list(own.shape)}")
        if is_torch and own.device != like.device:
            raise ValueError(f"{operator}: boxes[{image}] must be on {like.device}, got {own.device}")
    return library.with_batch_column(boxes, like)


def _connect_torch(_module: ModuleType) -> None:
    # Not at the first call, which may come from inside torch.compile, or from torch.export.load.
    global _torch
    from jitops._frameworks import torch

    for operator in _operators:
        torch.register(operator)
    _torch = torch


_operators: list[Operator] = []
_torch: Any = None
when_imported("torch", _connect_torch)
