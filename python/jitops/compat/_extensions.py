"""Puts the functions of a file in `_modules` into an extension module."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

from jitops.compat._notice import tell


def functions_of(file: str) -> dict[str, Callable[..., Any]]:
    source = _source(file)
    return {name: getattr(source, name) for name in source.__all__}


def stand_in(file: str, module: ModuleType, error: Exception) -> None:
    vars(module).update(functions_of(file))
    if other_names := vars(_source(file)).get("__getattr__"):
        vars(module)["__getattr__"] = other_names
    is_missing = isinstance(error, ModuleNotFoundError) and error.name == module.__name__
    reason = "is not installed" if is_missing else f"failed to load ({error})"
    tell(module.__name__, f"standing in for {module.__name__}, which {reason}")


def take_over(file: str, module: ModuleType) -> None:
    """Functions that jitops lacks stay the extension's own."""
    if functions := functions_of(file):
        vars(module).update(functions)
        tell(module.__name__, f"replacing the operators of {module.__name__}")


def _source(file: str) -> ModuleType:
    return importlib.import_module(f"jitops.compat._modules.{file}")
