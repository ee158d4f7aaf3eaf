"""Streams and events. Emulated work is done by the time its call returns, so there is never anything to wait for."""

import itertools
import threading
import time
from typing import Any

import torch

from jitops._emulate import devices
from jitops._emulate.patching import replace_in_accelerator, replace_in_cuda

# CUDA gives the first few handles meanings of their own.
_handles = itertools.count(16)


class Stream:
    device_type = 1  # CUDA, as c10::DeviceType numbers it

    def __init__(self, device: Any = None, priority: int = 0, *, _handle: int | None = None) -> None:
        self.device_index = devices.required_gpu(device)
        self.device = devices.device_at(self.device_index)
        self.priority = priority
        self.cuda_stream = self.stream_id = next(_handles) if _handle is None else _handle
        self._entered: list[Any] = []

    def wait_event(self, event: "Event") -> None: ...

    def wait_stream(self, stream: "Stream") -> None: ...

    def synchronize(self) -> None: ...

    def query(self) -> bool:
        return True

    def is_capturing(self) -> bool:
        return False

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = event or Event()
        event.record(self)
        return event

    def __enter__(self) -> "Stream":
        self._entered.append(torch.cuda.stream(self))  # type: ignore[arg-type]
        self._entered[-1].__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._entered.pop().__exit__(*error)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and (self.device, self.cuda_stream) == (other.device, other.cuda_stream)

    def __hash__(self) -> int:
        return hash((self.device, self.cuda_stream))

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device} cuda_stream={self.cuda_stream:#x}>"


class ExternalStream(Stream):
    def __init__(self, stream_ptr: int, device: Any = None) -> None:
        super().__init__(device, _handle=stream_ptr)


class Event:
    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, external: bool = False
    ) -> None:
        self.device: torch.device | None = None
        self._is_timed = enable_timing
        self._seconds: float | None = None

    def record(self, stream: Stream | None = None) -> None:
        self.device, self._seconds = (stream or _current_stream()).device, time.perf_counter()

    def wait(self, stream: Stream | None = None) -> None: ...

    def synchronize(self) -> None: ...

    def query(self) -> bool:
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        if not (self._is_timed and end_event._is_timed):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if self._seconds is None or end_event._seconds is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return (end_event._seconds - self._seconds) * 1000


class _Chosen(threading.local):
    def __init__(self) -> None:
        self.by_gpu: dict[int, Stream] = {}


_chosen = _Chosen()


def install() -> None:
    # Until 2.6, torch checks that these derive from its abstract classes.
    for name, own in (("_StreamBase", Stream), ("_EventBase", Event)):
        if name in vars(torch.cuda.streams):
            vars(torch.cuda.streams)[name].register(own)
    shared = {"current_stream": _current_stream, "set_stream": _set_stream, "synchronize": _synchronize}
    replace_in_cuda(**shared, Stream=Stream, ExternalStream=ExternalStream, Event=Event, default_stream=_default_stream)
    replace_in_accelerator(**shared)
    # torch.testing's test cases call these, to run each test on a stream of its own.
    vars(torch._C).update(_cuda_setStream=_set_stream_by_id, _cuda_setDevice=devices.exchange)


def _default_stream(device: Any = None) -> Stream:
    return Stream(device, _handle=0)


def _current_stream(device: Any = None) -> Stream:
    return _chosen.by_gpu.get(devices.required_gpu(device)) or _default_stream(device)


def _set_stream(stream: Stream | None) -> None:
    if stream is not None:
        devices.exchange(stream.device_index)
        _chosen.by_gpu[stream.device_index] = stream


def _set_stream_by_id(stream_id: int, device_index: int, device_type: int) -> None:
    _set_stream(Stream(device_index, _handle=stream_id))


def _synchronize(device: Any = None) -> None:
    devices.required_gpu(device)
