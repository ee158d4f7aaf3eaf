"""The upper of the two modes. It sees each call as the user wrote it, before torch can ask for a real GPU."""

from typing import Any

import torch
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack
from torch.utils._device import DeviceContext, _device_constructors

from jitops._emulate import autocast, devices, marks, memory, mixing, transfer
from jitops._emulate.context import context, entered

# They build a tensor from Python's numbers, where the dispatcher does not see it.
_FROM_DATA = frozenset({"new", "new_tensor"})
# Their second result is always on the CPU.
_GIVE_LENGTHS = frozenset({"_pack_padded_sequence", "_pad_packed_sequence"})
# ATen's operators of these names would ask CUDA, and the methods do not.
_PINNING = frozenset({"pin_memory", "is_pinned"})
_BACKWARD = frozenset({"backward", "grad"})

# The methods that tensors.py supplies.
placing_themselves: set[Any] = set()


class Calls(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        keywords = dict(kwargs or {})
        if func is torch.device or func is torch._C._nn._parse_to:
            return _parse_device(func, args, keywords)
        name = getattr(func, "__name__", "").partition(".")[0]
        if context.is_unmasked or name == "__get__" or name in _BACKWARD or func in placing_themselves:
            return func(*args, **keywords)
        if _is_foreign(func):
            # Its kernel decides which devices it takes and gives.
            with entered(None):
                return func(*args, **keywords)
        if name in _PINNING:
            return getattr(args[0], name)()

        tensors = marks.tensors_in(*args, *keywords.values())
        gpu = marks.first_gpu(tensors)
        if gpu != marks.CPU:
            mixing.check(name, args, tensors, gpu)
        args, wanted = _without_device(func, name, list(args), keywords)
        if wanted is None and name in _FROM_DATA and gpu != marks.CPU:
            wanted = gpu
        is_pinned = keywords.pop("pin_memory") if keywords.get("pin_memory") else False
        _move_assigned_value(name, args)

        with entered(gpu if wanted is None or tensors else wanted):
            if gpu != marks.CPU and autocast.is_on():
                with autocast.as_on_gpu():
                    result = func(*autocast.widened(name, tuple(args), keywords), **keywords)
            else:
                result = func(*args, **keywords)
        if name in _GIVE_LENGTHS:
            marks.pose(result[1], marks.CPU)
        if is_pinned:
            memory.pin(result)
        if wanted is None or not isinstance(result, torch.Tensor):
            return result
        if keywords.get("requires_grad") and result.is_leaf and marks.gpu_of(result) != wanted:
            return transfer.moved(result.detach(), wanted).requires_grad_()
        return transfer.moved(result, wanted)


def _is_foreign(func: Any) -> bool:
    """Whether it is an operator that some extension has registered."""
    packet = func.overloadpacket if isinstance(func, torch._ops.OpOverload) else func
    is_operator = isinstance(packet, torch._ops.OpOverloadPacket)
    return is_operator and not packet._qualified_op_name.startswith(("aten::", "prims::", "jitops::"))


def _parse_device(func: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A bare index means a GPU, which a build without CUDA refuses."""
    if arguments and type(arguments[0]) is int:
        arguments = (f"cuda:{arguments[0]}", *arguments[1:])
    if type(keywords.get("device")) is int:
        keywords["device"] = f"cuda:{keywords['device']}"
    return func(*arguments, **keywords)


def _without_device(
    func: Any, name: str, arguments: list[Any], keywords: dict[str, Any]
) -> tuple[list[Any], int | None]:
    """Puts the CPU in the place of the device that a call names. Returns the arguments, and that device's index."""
    if name in ("to", "type_as") and len(arguments) > 1:
        if isinstance(other := arguments[1], torch.Tensor):
            return arguments, None if other.is_meta else marks.gpu_of(other)
        if (wanted := devices.gpu_named(other)) is not None:
            return [arguments[0], devices.HOST, *arguments[2:]], wanted
    device = keywords.get("device")
    if device is None and func in _device_constructors():
        defaults = [mode.device for mode in _get_current_function_mode_stack() if isinstance(mode, DeviceContext)]
        device = defaults[-1] if defaults else None
    if (wanted := devices.gpu_named(device)) is not None:
        keywords["device"] = devices.HOST
    return arguments, wanted


def _move_assigned_value(name: str, arguments: list[Any]) -> None:
    """A copy between devices must send its gradient back to the source's."""
    if name in ("copy_", "__setitem__"):
        place = 1 if name == "copy_" else 2
        if len(arguments) > place and isinstance(value := arguments[place], torch.Tensor) and value.requires_grad:
            arguments[place] = transfer.moved(value, marks.gpu_of(arguments[0]))
