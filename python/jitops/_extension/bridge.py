"""What a built module imports: the table of runtime/shims/table.h, and all that its native half needs of torch."""

import builtins
import functools
import importlib
import sys
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any

import torch

from jitops import _native
from jitops._emulate import state
from jitops._extension import classes, library, numbering, services


@functools.cache
def _make_device(kind: int, index: int) -> torch.device:
    return (
        torch.device(numbering.DEVICE_TYPES[kind]) if index < 0 else torch.device(numbering.DEVICE_TYPES[kind], index)
    )


def _describe_device(device: torch.device) -> tuple[int, int]:
    return numbering.DEVICE_TYPES.index(device.type), -1 if device.index is None else device.index


def _from_dlpack(capsule: object, gpu: int) -> torch.Tensor:
    tensor: torch.Tensor = torch._C._from_dlpack(capsule)
    if state.posing and gpu >= 0:
        state.posing.pose(tensor, gpu)
    return tensor


def _add_submodule(parent: ModuleType, name: str, doc: str | None) -> ModuleType:
    # One of that name in sys.modules may be an earlier build's, whose functions would hide the new ones.
    module = vars(parent).get(name)
    if not isinstance(module, ModuleType):
        module = vars(parent)[name] = ModuleType(f"{parent.__name__}.{name}", doc)
        sys.modules[module.__name__] = module
    return module


# For bindings and operators. These give the object itself, where other services give its value.
_OBJECT_SERVICES: dict[str, Callable[..., Any]] = {
    "python.import": importlib.import_module,
    "python.get_attribute": getattr,
    "python.call": lambda function, arguments, keywords: function(*arguments, **keywords),
    "python.begin_call": lambda: None,  # like all of these, it makes every tensor's handle stale
    "python.add_submodule": _add_submodule,
    **classes.SERVICES,
    **library.SERVICES,
}


def _find_function(name: str) -> tuple[Callable[..., Any], bool, str]:
    """The function, whether it may change a tensor's memory or shape, and the type of its result."""
    if name in _OBJECT_SERVICES:
        return _OBJECT_SERVICES[name], True, "object"
    return services.find(name), services.mutates(name), "any"


def _find_error_type(name: str) -> Any:
    ours = {"OutOfMemoryError": torch.cuda.OutOfMemoryError, "LinAlgError": vars(torch.linalg)["LinAlgError"]}
    return ours.get(name) or getattr(builtins, name, RuntimeError)


def _quickest(path: str, otherwise: object) -> Any:
    """One of torch's private functions, which know nothing of posing, and which a build without CUDA lacks."""
    found = functools.reduce(lambda owner, name: getattr(owner, name, None), path.split("."), torch._C)  # type: ignore[arg-type,return-value]
    return otherwise if state.posing or found is None else found


table_1 = _native.extension_table(
    SimpleNamespace(
        tensor_type=torch.Tensor,
        dtype_type=torch.dtype,
        device_type=type(_make_device(0, -1)),
        layout_type=torch.layout,
        memory_format_type=torch.memory_format,
        dtypes=numbering.DTYPES,
        layouts=numbering.LAYOUTS,
        memory_formats=numbering.MEMORY_FORMATS,
        make_device=_make_device,
        describe_device=_describe_device,
        current_device=_quickest("_cuda_getDevice", torch.cuda.current_device),
        set_device=torch.cuda.set_device,
        is_deterministic=_quickest("_get_deterministic_algorithms", torch.are_deterministic_algorithms_enabled),
        current_stream=_quickest("_cuda_getCurrentRawStream", lambda gpu: torch.cuda.current_stream(gpu).cuda_stream),
        empty=torch.empty,
        zeros=torch.zeros,
        empty_on_cpu=_quickest("_dynamo.guards._empty_strided_cpu", None),
        empty_on_current_gpu=_quickest("_dynamo.guards._empty_strided_cuda", None),
        from_dlpack=_from_dlpack,
        find_function=_find_function,
        find_error_type=_find_error_type,
        is_posing=state.posing is not None,
        emulated_gpus=state.posing.gpus if state.posing and not state.posing.launches_on_driver else 0,
    )
)
