"""Where transformers keeps deformable attention, and when to take it over.

Each model has its own copy, under one of three names, and new models come with every release. So every model's module
is watched, and a copy is replaced only if attention.py recognises it.
"""

from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from jitops import _imports
from jitops._imports import Plan
from jitops.compat._notice import tell

_CLASS = "MultiScaleDeformableAttention"
_FUNCTION = "multi_scale_deformable_attention"
_FUNCTION_V2 = "multi_scale_deformable_attention_v2"


def plans(replace: bool) -> dict[str, Plan]:
    """transformers needs no extension, so there is nothing to do unless we are to replace what works."""
    return {"transformers": Plan(loaded=_watch_models)} if replace else {}


def _watch_models(transformers: ModuleType) -> None:
    watched = {}
    for root in getattr(transformers, "__path__", ()):
        for package in ("models", "models.deprecated"):
            for model in Path(root, *package.split(".")).glob("*"):
                watched[f"transformers.{package}.{model.name}.modeling_{model.name}"] = Plan(loaded=_take_over)
    _imports.follow(watched)


def _take_over(module: ModuleType) -> None:
    names = vars(module)
    if not names.keys() & {_CLASS, _FUNCTION, _FUNCTION_V2}:
        return
    from jitops.compat._transformers import attention

    def replace(owner: Any, name: str, form: attention.Form) -> bool:
        original = vars(owner).get(name)
        if original is None:
            return False
        if not form.recognises(original):
            subject = f"{module.__name__}.{name if owner is module else _CLASS}"
            tell(
                module.__name__.rpartition(".")[2], f"leaving {subject} alone, since it is not a form that jitops knows"
            )
            return False
        setattr(owner, name, form.replacing(original))
        tell("transformers", "replacing the deformable attention of transformers' models")
        return True

    # In releases that build a kernel, this name holds the built module, or None.
    if isinstance(names.get(_CLASS), type):
        replace(names[_CLASS], "forward", attention.METHOD)
    replace(module, _FUNCTION_V2, attention.FUNCTION_V2)
    if replace(module, _FUNCTION, attention.FUNCTION) and attention.is_kernel_wrapper(names.get(f"{_CLASS}Function")):
        _bypass_kernel(names)


def _bypass_kernel(names: dict[str, Any]) -> None:
    """Until 4.49, a model builds a kernel with nvcc when it is made, and prefers that to the function."""

    def apply(value: Any, shapes: Any, _starts: Any, locations: Any, weights: Any, _step: int) -> Any:
        return names[_FUNCTION](value, shapes, locations, weights)

    names[f"{_CLASS}Function"] = SimpleNamespace(apply=apply)
    if "load_cuda_kernels" in names:
        names["load_cuda_kernels"] = lambda: None
