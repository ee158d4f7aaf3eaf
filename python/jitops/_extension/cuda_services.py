"""What the CUDA shims ask of torch.cuda. Built modules call these by name, so no name or argument may change."""

from collections.abc import Callable
from typing import Any

import torch


def _stream(device: int, handle: int) -> Any:
    if handle == 0:
        return torch.cuda.default_stream(device)
    return torch.cuda.ExternalStream(handle, device)


def _exchange_stream(device: int, stream: Any) -> Any:
    """Makes a stream, or the one with a handle, the device's current one. Returns the one that was."""
    previous = torch.cuda.current_stream(device)
    with torch.cuda.device(device):  # set_stream would leave the stream's device current
        torch.cuda.set_stream(_stream(device, stream) if isinstance(stream, int) else stream)
    return previous


def _pool_stream(device: int, priority: int) -> int:
    return int(torch.cuda.Stream(device, priority).cuda_stream)


def _record_stream(tensor: torch.Tensor, device: int, handle: int) -> None:
    tensor.record_stream(_stream(device, handle))


def _empty_cache() -> None:
    torch.cuda.empty_cache()


def _profiler(action: str, *arguments: str | int) -> Any:
    return getattr(torch.cuda.profiler if action in ("start", "stop") else torch.cuda.nvtx, action)(*arguments)


SERVICES: dict[str, Callable[..., Any]] = {
    "cuda_exchange_stream": _exchange_stream,
    "cuda_pool_stream": _pool_stream,
    "cuda_record_stream": _record_stream,
    "cuda_empty_cache": _empty_cache,
    "cuda_profiler": _profiler,
}
