"""Watches imports, and calls back or carries out a plan when a module loads or fails to."""

import contextlib
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple


class Plan(NamedTuple):
    """`loaded` amends a module that works. `failed` fills one that is missing or broken, or raises the error."""

    loaded: Callable[[ModuleType], None] | None = None
    failed: Callable[[ModuleType, Exception], None] | None = None


def when_imported(name: str, callback: Callable[[ModuleType], None]) -> None:
    """Calls back once, as soon as the module has been imported. It never imports the module."""
    module = sys.modules.get(name)
    if module is not None:
        callback(module)
    else:
        _callbacks.setdefault(name, []).append(callback)
        _start_watching()


def follow(plans: dict[str, Plan]) -> None:
    """Each plan takes the place of its module's earlier one, and applies whenever that module is imported."""
    _plans.update(plans)
    _start_watching()
    for name, plan in plans.items():
        top_level = name.partition(".")[0]
        if name in sys.modules and top_level not in sys.modules:
            _forget(top_level)
        elif plan.loaded and sys.modules.get(name):
            plan.loaded(sys.modules[name])


def _start_watching() -> None:
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


def _forget(package: str) -> None:
    """A failed import leaves submodules behind, which have already concluded that there is no extension."""
    for name in [name for name in sys.modules if name.startswith(f"{package}.")]:
        del sys.modules[name]


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in _plans and name not in _callbacks:
            return None
        plan = _plans.get(name, Plan())
        later = sys.meta_path[sys.meta_path.index(_Finder) + 1 :]
        found = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, found), None)
        if spec is not None and isinstance(spec.loader, _Loader):  # a later finder has asked all the others, and us
            return spec
        # An extension's source folder often has its name, and would import as an empty namespace package.
        if spec is None or spec.loader is None:
            if plan.failed is None:
                return spec
            spec = ModuleSpec(name, None)
        spec.loader = _Loader(spec, plan)  # type: ignore[assignment]
        return spec


class _Loader:
    """Tries the real loader, if there is one. Nothing is loaded until the import really happens."""

    def __init__(self, spec: ModuleSpec, plan: Plan) -> None:
        self._real: Any = spec.loader
        self._name = spec.name
        self._plan = plan
        self._error: Exception | None = None if spec.loader else ModuleNotFoundError(spec.name, name=spec.name)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        if self._error is None:
            # A sound extension fails too, if torch's libraries are not loaded yet.
            with contextlib.suppress(ImportError):
                if self._plan.failed:
                    import torch  # noqa: F401
            try:
                module: ModuleType | None = self._real.create_module(spec)
                return module
            except ImportError as error:
                self._error = error
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._error is None:
            module.__loader__ = self._real
            if module.__spec__:
                module.__spec__.loader = self._real
            try:
                self._real.exec_module(module)
            except (ImportError, OSError, RuntimeError) as error:
                self._error = error
        if self._error is None:
            for call in filter(None, [self._plan.loaded, *_callbacks.pop(self._name, ())]):
                call(sys.modules.get(self._name, module))
        elif self._plan.failed:
            self._plan.failed(module, self._error)
        else:
            raise self._error


_plans: dict[str, Plan] = {}
_callbacks: dict[str, list[Callable[[ModuleType], None]]] = {}
