"""What the CUDA shims ask of torch.cuda. Built modules call these by name, so no name or argument may change."""

import collections
import threading
from collections.abc import Callable
from typing import Any

import torch

_philox_lock = threading.Lock()
# Each must last until the kernel that reads it has been captured.
_captured_states: collections.deque[torch.Tensor] = collections.deque(maxlen=64)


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


def _philox_state(generator: torch.Generator, count: int, may_capture: bool) -> list[int]:
    """Returns a seed, an offset and 0. During a capture, it is the address of those two that is not 0."""
    if may_capture and torch.cuda.is_current_stream_capturing():
        # Python cannot reach the generator's own state in a graph, but a draw from it differs at each replay.
        state = torch.randint(2**62, (2,), generator=generator, device=generator.device)
        _captured_states.append(state)
        return [0, 0, state.data_ptr()]
    with _philox_lock:
        offset = generator.get_offset()
        generator.set_offset(offset + (count + 3) // 4 * 4)
        return [generator.initial_seed(), offset, 0]


SERVICES: dict[str, Callable[..., Any]] = {
    "cuda_exchange_stream": _exchange_stream,
    "cuda_pool_stream": _pool_stream,
    "cuda_record_stream": _record_stream,
    "cuda_empty_cache": _empty_cache,
    "cuda_profiler": _profiler,
    "cuda_philox_state": _philox_state,
}
