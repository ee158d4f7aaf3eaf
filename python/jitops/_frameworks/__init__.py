"""Connects the runtime's operators to whichever array library a call uses."""

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

from jitops import _native
from jitops._frameworks import arrays
from jitops._imports import when_imported

Description = dict[str, Any]  # of a signature or one of its parameters, as runtime/core/signature.cpp writes it


class Derivative(NamedTuple):
    """An operator's backward pass, for libraries with autograd.

    `save` takes the operator's arguments, and its result if it has a parameter `output`; it returns what `backward`
    needs, by name. `backward` takes the outputs' gradients, then those names, and returns the inputs' gradients by
    name. If it has a parameter `wanted`, that gets the names of the inputs whose gradients are needed.
    """

    save: Callable[..., dict[str, Any]]
    backward: Callable[..., dict[str, Any]]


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
        _operators.append(self)
        if _torch is not None:
            _torch.register(self)
        else:
            _await_torch()

    def __call__(self, *arguments: Any) -> Any:
        first = arguments[0][0] if self.starts_with_list else arguments[self.leading]
        if _torch is not None and isinstance(first, _torch.TENSOR_TYPES):
            return _torch.call(self, arguments)
        return self.native.call(arrays.library_of(self.name, first).framework, arguments, False)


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

    for operator in _operators:
        torch.register(operator)
    _torch = torch


_operators: list[Operator] = []
_torch: Any = None
