"""Each emulated GPU draws random numbers from a generator of its own, so that it leaves the CPU's sequence alone."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from jitops._emulate import devices, marks
from jitops._emulate.patching import replace_in_cuda

_Real: Any = torch.Generator


class _AnyGenerator(type(_Real)):  # type: ignore[misc]
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, _Real)


class _OnGpu(_Real):  # type: ignore[misc]
    """A CPU generator that says it is on a GPU, and keeps an offset for kernels that use Philox."""

    device: Any = None
    _offset = 0

    def get_offset(self) -> int:
        return self._offset

    def set_offset(self, offset: int) -> Any:
        if offset % 4:
            raise RuntimeError("offset must be a multiple of 4")
        self._offset = offset
        return self

    def manual_seed(self, seed: int) -> Any:
        self._offset = 0
        return super().manual_seed(seed)

    def seed(self) -> Any:
        self._offset = 0
        return super().seed()

    def get_state(self) -> torch.Tensor:
        offset = torch.frombuffer(bytearray(self._offset.to_bytes(8, "little")), dtype=torch.uint8)
        return torch.cat([super().get_state(), offset])

    def set_state(self, state: torch.Tensor) -> Any:
        super().set_state(state[:-8])
        return self.set_offset(int.from_bytes(state[-8:].tolist(), "little"))


class Generator(_Real, metaclass=_AnyGenerator):  # type: ignore[misc]
    def __new__(cls, device: Any = "cpu") -> Any:
        gpu = devices.gpu_named(device)
        if gpu is None or gpu == marks.CPU:
            return _Real(device)
        generator = _OnGpu()
        generator.device = devices.device_at(gpu)
        return generator


@functools.cache
def _default(gpu: int) -> Any:
    return Generator(gpu)


class _Defaults(Sequence[Any]):
    def __len__(self) -> int:
        return devices.count()

    def __getitem__(self, gpu: Any) -> Any:
        return _default(range(len(self))[gpu])


def install() -> None:
    vars(torch)["Generator"] = Generator
    replace_in_cuda(default_generators=_Defaults())


@contextlib.contextmanager
def drawing_on(gpu: int, operator: Any) -> Iterator[None]:
    """Lends the GPU's state to the CPU's generator, since some operators, such as dropout, take no other."""
    if torch.Tag.nondeterministic_seeded not in operator.tags:
        yield
        return
    host, own = torch.default_generator, _default(gpu)
    saved = host.get_state()
    host.set_state(_Real.get_state(own))
    try:
        yield
    finally:
        _Real.set_state(own, host.get_state())
        host.set_state(saved)
