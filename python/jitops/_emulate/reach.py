"""Keeps the two modes on wherever users' code runs.

A mode belongs to one thread, and torch turns it off while it handles a call. So it is off in a new thread, in a
backward pass, and in a kernel that was registered from Python.
"""

import contextlib
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import _get_current_function_mode_stack
from torch.utils._python_dispatch import _get_current_dispatch_mode_stack

from jitops._emulate.calls import Calls
from jitops._emulate.context import entered
from jitops._emulate.operators import Operators, python_kernels

_CALLS, _OPERATORS = Calls(), Operators()


def install() -> None:
    _turn_on(contextlib.ExitStack())
    thread: Any = threading.Thread
    thread._bootstrap_inner = _with_modes(thread._bootstrap_inner)
    vars(torch.autograd)["_engine_run_backward"] = _with_modes(vars(torch.autograd)["_engine_run_backward"])
    library: Any = torch.library.Library
    library.impl = _noting_kernels(library.impl)


def _turn_on(undo: contextlib.ExitStack) -> None:
    # With this, torch.tensor(device=...) moves its result by an operator that the modes see.
    undo.callback(torch._C._set_only_lift_cpu_tensors, torch._C._only_lift_cpu_tensors())
    torch._C._set_only_lift_cpu_tensors(True)
    if _CALLS not in _get_current_function_mode_stack():
        torch._C._push_on_torch_function_stack(_CALLS)
        undo.callback(torch._C._pop_torch_function_stack)
    if _OPERATORS not in _get_current_dispatch_mode_stack():
        torch._C._push_on_torch_dispatch_stack(_OPERATORS)
        undo.callback(torch._C._pop_torch_dispatch_stack, None)


@contextlib.contextmanager
def _modes() -> Iterator[None]:
    with contextlib.ExitStack() as undo, entered(None):
        _turn_on(undo)
        yield


def _with_modes(function: Callable[..., Any]) -> Callable[..., Any]:
    return _modes()(function)


def _noting_kernels(register: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(register)
    def impl(self: Any, op_name: Any, fn: Any, dispatch_key: str = "", **keywords: Any) -> Any:
        key = dispatch_key or self.dispatch_key
        is_own = self.ns in ("aten", "prims", "jitops") or key == "Meta" or fn is torch.library.fallthrough_kernel
        if is_own or not callable(fn):
            return register(self, op_name, fn, dispatch_key, **keywords)
        result = register(self, op_name, _as_kernel(fn), dispatch_key, **keywords)
        name = op_name if isinstance(op_name, str) else op_name._name
        python_kernels.setdefault(f"{self.ns}::{name.rpartition('::')[2]}", set()).add(key)
        return result

    return impl


def _as_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    def kernel(*arguments: Any, **keywords: Any) -> Any:
        with _modes(), torch._C._EnableTorchFunction():
            return function(*arguments, **keywords)

    return kernel
