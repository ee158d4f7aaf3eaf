"""CPU tensors that pose as CUDA ones. docs/contributing/architecture.md says how the parts fit together."""

from types import ModuleType

from jitops import _native, compat
from jitops._emulate import state
from jitops._imports import when_imported


def start(gpus: int = 1, launches_on_driver: bool = False) -> None:
    """Lasts until the process ends. A second call only changes the settings."""
    is_first = state.posing is None
    state.posing = state.Posing(gpus, launches_on_driver)
    if is_first:
        _native.watch_accesses()
        # Not at once: a program may set variables that torch reads as it loads, or never need it.
        when_imported("torch", _disguise)
        compat.install("cpp_extension", replace=True)


def _disguise(_torch: ModuleType) -> None:
    from jitops._emulate import cuda, generators, legacy_types, libraries, memory, reach, streams, tensors

    for part in (cuda, streams, memory, generators, legacy_types, tensors, libraries, reach):
        part.install()
