"""What a built module may call by name: ATen's operators, and the services listed here.

Modules outlive releases, so a service, a setting or a mode may be added, but never changed or removed.
"""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch

from jitops._extension import autograd_services, cuda_services, operators

_ERRORS = (
    ("IndexError", IndexError),
    ("ValueError", ValueError),
    ("TypeError", TypeError),
    ("NotImplementedError", NotImplementedError),
    ("OutOfMemoryError", torch.cuda.OutOfMemoryError),
    ("LinAlgError", torch.linalg.LinAlgError),  # type: ignore[attr-defined]
)

_MODES: dict[str, Callable[[bool], AbstractContextManager[Any]]] = {
    "grad": torch.set_grad_enabled,
    "inference": torch.inference_mode,
    "below_autograd": lambda on: torch._C._AutoDispatchBelowAutograd() if on else nullcontext(),
    "below_views": lambda on: torch._C._AutoDispatchBelowADInplaceOrView() if on else nullcontext(),
}


def _flag(owner: object, name: str) -> tuple[Callable[[], Any], Callable[[Any], object]]:
    return lambda: getattr(owner, name), lambda value: setattr(owner, name, value)


def _set_warn_only(on: bool) -> None:
    torch.use_deterministic_algorithms(torch.are_deterministic_algorithms_enabled(), warn_only=on)


def _read_only(value: object) -> None:
    raise RuntimeError("this setting can only be read")


# Each has a getter and a setter.
_SETTINGS: dict[str, tuple[Callable[[], Any], Callable[[Any], object]]] = {
    "default_dtype": (torch.get_default_dtype, torch.set_default_dtype),
    "grad_enabled": (torch.is_grad_enabled, torch.set_grad_enabled),
    "inference_mode": (torch.is_inference_mode_enabled, _read_only),
    "autocast_enabled": (lambda: torch.is_autocast_enabled("cuda"), _read_only),
    "autocast_dtype": (lambda: torch.get_autocast_dtype("cuda"), _read_only),
    "seed": (torch.initial_seed, torch.manual_seed),
    "threads": (torch.get_num_threads, torch.set_num_threads),
    "deterministic": (torch.are_deterministic_algorithms_enabled, torch.use_deterministic_algorithms),
    "deterministic_warn_only": (torch.is_deterministic_algorithms_warn_only_enabled, _set_warn_only),
    "cudnn_enabled": _flag(torch.backends.cudnn, "enabled"),
    "cudnn_benchmark": _flag(torch.backends.cudnn, "benchmark"),
    "cudnn_deterministic": _flag(torch.backends.cudnn, "deterministic"),
    "cudnn_allow_tf32": _flag(torch.backends.cudnn, "allow_tf32"),
    "matmul_allow_tf32": _flag(torch.backends.cuda.matmul, "allow_tf32"),
    "matmul_allow_fp16_reduction": _flag(torch.backends.cuda.matmul, "allow_fp16_reduced_precision_reduction"),
    "matmul_allow_bf16_reduction": _flag(torch.backends.cuda.matmul, "allow_bf16_reduced_precision_reduction"),
}


def _describe_error(error: BaseException) -> tuple[str, str]:
    return next((name for name, kind in _ERRORS if isinstance(error, kind)), "RuntimeError"), str(error)


def _entered(manager: AbstractContextManager[Any]) -> AbstractContextManager[Any]:
    manager.__enter__()
    return manager


def _enter_range(label: str) -> AbstractContextManager[Any]:
    return _entered(torch.profiler.record_function(label) if torch._C._autograd._profiler_enabled() else nullcontext())


def _default_generator(device: torch.device) -> torch.Generator:
    if device.type == "cpu":
        return torch.default_generator
    torch.cuda.init()
    return torch.cuda.default_generators[torch.cuda.current_device() if device.index is None else device.index]


# A name that ends in an underscore may change some tensor's memory or shape.
SERVICES: dict[str, Callable[..., Any]] = {
    # (exception) -> the name of the c10 error that stands for it, and its message
    "describe_error": _describe_error,
    # (message) issues a UserWarning
    "warn": lambda message: warnings.warn(message, stacklevel=2),
    # (object, name) -> the attribute
    "get_attribute": getattr,
    # (object, name, value)
    "set_attribute_": setattr,
    # (object, name, *arguments) -> what the method returns
    "call_method_": lambda owner, name, *arguments: getattr(owner, name)(*arguments),
    # (tensor, indices) -> tensor[indices]
    "get_item": operator.getitem,
    # (tensor, indices, value) assigns to tensor[indices]
    "set_item": operator.setitem,
    # (name) -> the value of one of _SETTINGS
    "get_setting": lambda name: _SETTINGS[name][0](),
    # (name, value)
    "set_setting": lambda name, value: _SETTINGS[name][1](value),
    # (name, enabled) -> the context manager of one of _MODES, entered
    "enter_mode": lambda name, enabled: _entered(_MODES[name](enabled)),
    # (label) -> the context manager of a range in torch's profiler, entered
    "enter_range": _enter_range,
    # (what enter_mode or enter_range returned)
    "exit_mode": lambda manager: manager.__exit__(None, None, None),
    # (text, such as "cuda:1") -> the device
    "parse_device": torch.device,
    # (device) -> the generator that torch uses there
    "default_generator": _default_generator,
    # (device) -> a new generator
    "new_generator": lambda device: torch.Generator(device),
    # (input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias) -> the input, resized
    "interpolate": torch.nn.functional.interpolate,
}


def find(name: str) -> Callable[..., Any]:
    """The function behind a name. It takes its arguments by position."""
    if name.startswith("aten::"):
        return operators.find(name)
    service = SERVICES.get(name) or cuda_services.SERVICES.get(name) or autograd_services.SERVICES.get(name)
    if service is None:
        raise NotImplementedError(f"this module needs a newer jitops: this one has no service named {name!r}")
    return service


def mutates(name: str) -> bool:
    """Whether a call may change some tensor's memory or shape."""
    return operators.mutates(name) if name.startswith("aten::") else name.endswith("_")
