"""Connects the runtime's operators to whichever array library a call uses."""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, Protocol

from jitops import _native
from jitops._frameworks import arrays
from jitops._imports import when_imported

Description = dict[str, Any]  # of a signature or one of its parameters, as runtime/core/signature.cpp writes it
Wanted = tuple[bool, ...]  # for each input, whether it needs a gradient


class Derivative(Protocol):
    """An operator's backward pass. A built-in operator has rules, which serve as one; a user's brings its own."""

    constant_outputs: Sequence[int]  # the places of those whose gradients it ignores, and which therefore need none

    def save(self, arguments: Sequence[Any], outputs: Sequence[Any], wanted: Wanted, /) -> list[Any]:
        """What `backward` will need. Tensors must be items of this list, so that autograd can watch and free them."""

    def backward(self, saved: list[Any], grads: Sequence[Any], wanted: Wanted, /) -> dict[int, Any]:
        """From the outputs' gradients, those of the inputs, by their places."""


class Operator:
    """One of the runtime's operators. It takes its signature's arguments, in order."""

    def __init__(self, native: str | _native.Operator, derivative: Derivative | None = None) -> None:
        self.native = _native.Operator(native) if isinstance(native, str) else native
        signature = self.native.description
        self.name: str = signature["label"]
        self.torch_name: str = signature["name"]  # a user's operator has a hash here
        self.derivative = derivative
        self.has_floats = not all(each["dtype"].startswith(("int", "uint", "bool")) for each in signature["outputs"])
        self.starts_with_list: bool = signature["inputs"][0]["list"]
        inputs = enumerate(signature["inputs"])
        self.leading = next(index for index, each in inputs if each["kind"] == "tensor" and not each["optional"])
        self.defaults = tuple(map(_default_of, signature["inputs"]))
        _operators[self.torch_name] = self
        if _torch is not None:
            _torch.register(self)
        else:
            _await_torch()
        # Exported programs name backward passes too, so torch must know them before any has run.
        for name, *_ in self.native.rules:
            builtin(name)

    def __call__(self, *arguments: Any) -> Any:
        first = arguments[0][0] if self.starts_with_list else arguments[self.leading]
        if _torch is not None and isinstance(first, _torch.TENSOR_TYPES):
            return _torch.call(self, arguments)
        return self.native.call(arrays.library_of(self.name, first).framework, arguments, False)


def builtin(name: str) -> Operator:
    return _operators.get(name) or Operator(name)


def builtin_function(name: str) -> Callable[..., Any]:
    """Python calls a bound method 0.15 µs faster than the object itself."""
    return builtin(name).__call__


def _default_of(parameter: Description) -> Any:
    default = parameter.get("default")
    return float(default) if parameter["kind"] == "float" and default is not None else default


def library_of(operator: str, array: object) -> Any:
    """The adapter of an array's library: the module `torch`, or an `arrays.ArrayLibrary`, which has the same names."""
    if _torch is None:
        _await_torch()
    if _torch is not None and isinstance(array, _torch.TENSOR_TYPES):
        return _torch
    return arrays.library_of(operator, array)


@functools.cache
def _await_torch() -> None:
    when_imported("torch", _connect_torch)


def _connect_torch(_module: ModuleType) -> None:
    # Not at the first call, which may come from inside torch.compile, or from torch.export.load.
    global _torch
    from jitops._frameworks import torch

    for operator in _operators.values():
        torch.register(operator)
    _torch = torch


_operators: dict[str, Operator] = {}
_torch: Any = None
