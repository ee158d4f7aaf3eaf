"""Enters `kernels` and `rules` in torch's dispatcher, as torch.ops.torchvision."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from jitops.compat._notice import tell
from jitops.compat._torchvision import rules
from jitops.compat._torchvision.kernels import KERNELS, nms_of_quantised

_LIBRARY = torch.library.Library("torchvision", "FRAGMENT")
_defined: list[str] = []
_implemented: set[tuple[str, str]] = set()


def has_kernel(name: str, key: str) -> bool:
    return bool(torch._C._dispatch_has_kernel_for_dispatch_key(f"torchvision::{name}", key))


def define_missing() -> None:
    for name, kernel in KERNELS.items():
        if not hasattr(torch.ops.torchvision, name):
            _LIBRARY.define(name + kernel.schema)
            _defined.append(name)
            for backend in ("CPU", "CUDA"):
                _register(name, backend, kernel.function)
    if not hasattr(torch.ops.torchvision, "_cuda_version"):
        _LIBRARY.define("_cuda_version() -> int")
        _LIBRARY.impl("_cuda_version", lambda: -1, "CompositeExplicitAutograd")  # tied to no version of CUDA


def implement(*backends: str, notice: str = "") -> None:
    """Takes over operators that the binary has defined. The notice waits for the first call."""
    for name, kernel in KERNELS.items():
        if kernel.replaces and hasattr(torch.ops.torchvision, name):
            for backend in backends:
                _register(name, backend, partial(_telling, notice, kernel.function) if notice else kernel.function)
    if "CPU" in backends:
        # Or an overlap at the threshold would be judged by one rule when quantised, and by another when not.
        _register("nms", "QuantizedCPU", nms_of_quantised)


def add_missing_rules() -> None:
    """Newer releases register autograd and autocast in Python. Older ones had them in the binary."""
    for name in _defined:
        operator = getattr(torch.ops.torchvision, name).default
        if not has_kernel(name, "Autograd"):
            rules.register_autograd(_LIBRARY, name, operator)
        if not has_kernel(name, "AutocastCUDA"):
            rules.register_autocast(_LIBRARY, name, operator)


def _register(name: str, backend: str, function: Callable[..., Any]) -> None:
    if (name, backend) not in _implemented:
        _implemented.add((name, backend))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            _LIBRARY.impl(name, function, backend)


def _telling(notice: str, function: Callable[..., Any], *arguments: Any) -> Any:
    tell("torchvision", notice)
    return function(*arguments)
