"""torch.cuda's account of the emulated GPUs."""

from dataclasses import dataclass
from typing import Any

import torch

from jitops._emulate import devices, memory
from jitops._emulate.patching import refusal, replace_in_accelerator, replace_in_cuda


@dataclass(frozen=True)
class _Properties:
    name: str = "jitops emulator"
    major: int = 7
    minor: int = 0
    total_memory: int = memory.TOTAL
    multi_processor_count: int = 2
    max_threads_per_multi_processor: int = 2048
    max_threads_per_block: int = 1024
    regs_per_multiprocessor: int = 65536
    shared_memory_per_block: int = 48 << 10
    shared_memory_per_block_optin: int = 96 << 10
    shared_memory_per_multiprocessor: int = 96 << 10
    L2_cache_size: int = 64 << 10
    warp_size: int = 32
    is_integrated: int = 0
    is_multi_gpu_board: int = 0


class _Markers:
    """NVTX's ranges and marks. Like starting the profiler, they do nothing on a GPU either while no tool listens."""

    def __getattr__(self, name: str) -> Any:
        return lambda *_: 0


def install() -> None:
    # torch then skips its own start-up, and runs at once what it would have queued, such as seeding.
    vars(torch.cuda)["_initialized"] = True
    vars(torch.cuda.nvtx)["_nvtx"] = _Markers()
    vars(torch.cuda.profiler).update(start=lambda: None, stop=lambda: None)
    shared = {"is_available": lambda: True, "device_count": devices.count}
    replace_in_cuda(
        **shared,
        current_device=devices.current,
        set_device=_set_device,
        _exchange_device=devices.exchange,
        _maybe_exchange_device=devices.exchange,
        get_device_properties=_properties,
        get_arch_list=lambda: [f"sm_{_Properties.major}{_Properties.minor}"],
        can_device_access_peer=lambda device, peer: devices.required_gpu(device) != devices.required_gpu(peer),
        is_bf16_supported=lambda including_emulation=True: including_emulation,
        is_current_stream_capturing=lambda: False,
        graph_pool_handle=refusal("CUDA graphs"),
        make_graphed_callables=refusal("CUDA graphs"),
    )
    # These stay classes, since torch's modules name them in annotations and derive from them.
    for graph_class in (torch.cuda.CUDAGraph, torch.cuda.graph):
        graph_class.__new__ = refusal("CUDA graphs")  # type: ignore[method-assign]
    replace_in_accelerator(
        **shared,
        current_accelerator=lambda check_available=False: torch.device("cuda"),
        current_device_index=devices.current,
        current_device_idx=devices.current,
        set_device_index=_set_device,
        set_device_idx=_set_device,
        device_index=lambda device: torch.cuda.device(-1 if device is None else device),
    )


def _set_device(device: Any) -> None:
    devices.exchange(device if isinstance(device, int) else devices.required_gpu(device))


def _properties(device: Any = None) -> _Properties:
    devices.required_gpu(device)
    return _Properties()
