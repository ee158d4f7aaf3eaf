"""The attributes and methods by which a tensor says where it is, or goes elsewhere.

They are set on the class and not answered by a mode, so that they hold inside torch's own Python functions too.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import handle_torch_function, has_torch_function_unary
from torch.utils._python_dispatch import _disable_current_modes

from jitops._emulate import devices, legacy_types, marks, memory, transfer
from jitops._emulate.calls import placing_themselves
from jitops._emulate.context import context, entered
from jitops._emulate.marks import CPU

_Real: Any = torch._C.TensorBase
_real_deepcopy = torch.Tensor.__deepcopy__


def install() -> None:
    answers: dict[str, Callable[[int], Any]] = {
        "device": devices.device_at,
        "is_cuda": lambda _: True,
        "is_cpu": lambda _: False,
    }
    for name, answer in answers.items():
        setattr(torch.Tensor, name, _attribute(getattr(_Real, name), answer))
    methods = (get_device, to, cuda, cpu, type, type_as, numpy, pin_memory, is_pinned, record_stream, __deepcopy__)
    for method in methods:
        setattr(torch.Tensor, method.__name__, _overridable(method))
    torch.Tensor.as_subclass = as_subclass  # type: ignore[assignment,method-assign]
    torch.serialization.register_package(0, _location_of, _restore)


def _gpu(tensor: torch.Tensor) -> int:
    return CPU if context.is_unmasked else marks.gpu_of(tensor)


def _attribute(real: Any, answer: Callable[[int], Any]) -> property:
    def get(self: torch.Tensor) -> Any:
        if (gpu := _gpu(self)) != CPU:
            return answer(gpu)
        with torch._C.DisableTorchFunction():
            return real.__get__(self)

    return property(get)


def _overridable(method: Callable[..., Any]) -> Callable[..., Any]:
    """Modes and subclasses go first, as with torch's own methods."""

    @functools.wraps(method)
    def public(self: torch.Tensor, *arguments: Any, **keywords: Any) -> Any:
        if has_torch_function_unary(self):
            return handle_torch_function(public, (self,), self, *arguments, **keywords)
        return method(self, *arguments, **keywords)

    placing_themselves.add(public)
    return public


def get_device(self: torch.Tensor) -> Any:
    return _Real.get_device(self) if (gpu := _gpu(self)) == CPU else gpu


def to(self: torch.Tensor, *arguments: Any, **keywords: Any) -> Any:
    if arguments and isinstance(other := arguments[0], torch.Tensor):
        arguments = (other.device, other.dtype, *arguments[1:])
    if arguments and (gpu := devices.gpu_named(arguments[0])) is not None:
        arguments = (devices.HOST, *arguments[1:])
    elif (gpu := devices.gpu_named(keywords.get("device"))) is not None:
        keywords["device"] = devices.HOST
    result = _Real.to(self, *arguments, **keywords)
    return result if gpu is None or context.is_unmasked else transfer.moved(result, gpu)


def cuda(self: torch.Tensor, device: Any = None, non_blocking: bool = False, **keywords: Any) -> Any:
    return to(self, devices.required_gpu(device), non_blocking=non_blocking, **keywords)


def cpu(self: torch.Tensor, **keywords: Any) -> Any:
    return to(self, devices.HOST, **keywords)


def type(self: torch.Tensor, dtype: Any = None, non_blocking: bool = False, **keywords: Any) -> Any:
    if dtype is None:
        name = _Real.type(self)
        return name if _gpu(self) == CPU else name.replace("torch.", "torch.cuda.", 1)
    if isinstance(dtype, torch.dtype):
        return _Real.type(self, dtype, non_blocking, **keywords)
    if (cpu_type := legacy_types.cpu_twin(dtype)) is None:
        return transfer.moved(_Real.type(self, dtype, non_blocking, **keywords), CPU)
    gpu = devices.current() if _gpu(self) == CPU else _gpu(self)
    return transfer.moved(_Real.type(self, cpu_type, non_blocking, **keywords), gpu)


def type_as(self: torch.Tensor, other: torch.Tensor) -> Any:
    return to(self, other)


def numpy(self: torch.Tensor, *, force: bool = False) -> Any:
    if _gpu(self) != CPU and not force:
        raise TypeError(
            f"can't convert {self.device} device type tensor to numpy."
            " Use Tensor.cpu() to copy the tensor to host memory first."
        )
    return _Real.numpy(cpu(self.detach()) if force else self, force=force)


def pin_memory(self: torch.Tensor, device: Any = None) -> torch.Tensor:
    if _gpu(self) != CPU:
        raise RuntimeError(f"cannot pin '{type(self)}' only dense CPU tensors can be pinned")
    return self if memory.is_pinned(self) else memory.pin(self.clone())


def is_pinned(self: torch.Tensor, device: Any = None) -> bool:
    return memory.is_pinned(self)


def record_stream(self: torch.Tensor, stream: Any) -> None:
    """Every stream's work is done by the time its call returns, so no memory needs holding back."""
    if _gpu(self) == CPU:
        raise NotImplementedError("Could not run 'aten::record_stream' with arguments from the 'CPU' backend.")


def as_subclass(self: torch.Tensor, cls: Any) -> Any:
    """In torch 2.4 this fails under any dispatch mode."""
    with _disable_current_modes():
        return _Real.as_subclass(self, cls)


def __deepcopy__(self: torch.Tensor, memo: dict[Any, Any]) -> Any:
    """torch copies the storage, and checks the copy's device against what the tensor says."""
    with entered(CPU, is_unmasked=True):
        copy = _real_deepcopy(self, memo)
    marks.pose(copy, marks.gpu_of(self))
    return copy


def _location_of(storage: Any) -> str | None:
    return None if (gpu := marks.gpu_of_storage(storage)) == CPU else f"cuda:{gpu}"


def _restore(storage: Any, location: str) -> Any:
    if not location.startswith("cuda"):
        return None
    marks.pose_storage(storage, devices.required_gpu(location))
    return storage
