"""Pinned memory, and torch.cuda's memory statistics, which count the bytes that pose on a GPU."""

from typing import Any

import torch

from jitops._emulate import devices, marks
from jitops._emulate.patching import replace_in_accelerator, replace_in_cuda

TOTAL = 16 << 30
_PINNED = "_jitops_pinned"


def install() -> None:
    shared = {
        "memory_stats": _statistics,
        "reset_peak_memory_stats": _reset_peak,
        # Nothing is cached, and no totals are kept.
        "empty_cache": lambda: None,
        "reset_accumulated_memory_stats": lambda device=None: None,
    }
    replace_in_cuda(**shared, mem_get_info=_free_and_total, memory_summary=_summary, ipc_collect=lambda: None)
    readers = ("memory_allocated", "max_memory_allocated", "memory_reserved", "max_memory_reserved")
    replace_in_accelerator(
        **shared, **{name: getattr(torch.cuda, name) for name in readers}, get_memory_info=_free_and_total
    )


def pin(tensor: torch.Tensor) -> torch.Tensor:
    setattr(marks.storage_of(tensor), _PINNED, True)
    return tensor


def is_pinned(tensor: torch.Tensor) -> bool:
    return hasattr(marks.storage_of(tensor), _PINNED)


def _statistics(device: Any = None) -> dict[str, int]:
    gpu = devices.required_gpu(device)
    moments = {"current": marks.allocated[gpu], "peak": marks.peak[gpu]}
    kinds = ("active", "allocated", "requested", "reserved")
    return {f"{kind}_bytes.all.{moment}": size for kind in kinds for moment, size in moments.items()}


def _reset_peak(device: Any = None) -> None:
    gpu = devices.required_gpu(device)
    marks.peak[gpu] = marks.allocated[gpu]


def _free_and_total(device: Any = None) -> tuple[int, int]:
    return max(TOTAL - marks.allocated[devices.required_gpu(device)], 0), TOTAL


def _summary(device: Any = None, abbreviated: bool = False) -> str:
    return "\n".join(f"{name}: {size}" for name, size in _statistics(device).items())
