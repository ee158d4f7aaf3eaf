"""The emulated GPUs' indices, and which is current."""

import threading
from typing import Any

import torch

from jitops._emulate import state
from jitops._emulate.marks import CPU

HOST = torch.device("cpu")


class _Current(threading.local):
    gpu = 0


_current = _Current()


def count() -> int:
    return state.posing.gpus if state.posing else 0


def current() -> int:
    return _current.gpu


def exchange(gpu: int) -> int:
    """Makes a GPU current, and returns the one that was. As in torch, a negative index does nothing."""
    if gpu < 0:
        return CPU
    previous, _current.gpu = _current.gpu, checked(gpu)
    return previous


def checked(gpu: int) -> int:
    if not 0 <= gpu < count():
        raise RuntimeError(f"CUDA error: invalid device ordinal {gpu}; jitops emulate has {count()} GPU(s)")
    return gpu


def gpu_named(device: Any) -> int | None:
    """The GPU that a `device` argument names, or CPU. None for no device, or another kind such as "meta"."""
    if isinstance(device, int) and not isinstance(device, bool):
        return checked(device)
    if isinstance(device, str):
        with torch._C.DisableTorchFunction():
            device = torch.device(device)
    if not isinstance(device, torch.device) or device.type not in ("cpu", "cuda"):
        return None
    if device.type == "cpu":
        return CPU
    return current() if device.index is None else checked(device.index)


def required_gpu(device: Any = None) -> int:
    """For the arguments of torch.cuda's functions, where None means the current GPU."""
    gpu = current() if device is None else gpu_named(device.idx if isinstance(device, torch.cuda.device) else device)
    if gpu is None or gpu == CPU:
        raise ValueError(f"Expected a cuda device, but got: {device}")
    return gpu


def device_at(gpu: int) -> torch.device:
    with torch._C.DisableTorchFunction():
        return HOST if gpu == CPU else torch.device("cuda", gpu)
