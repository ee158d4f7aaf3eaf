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
    """A CPU generator that says it is on a GPU."""

    device: Any = None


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
    host.set_state(own.get_state())
    try:
        yield
    finally:
        own.set_state(host.get_state())
        host.set_state(saved)
