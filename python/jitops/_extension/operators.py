"""ATen's operators, by names such as "aten::add.Tensor self other alpha": an overload, and the arguments passed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from jitops._extension import shortcuts


def _parse(name: str) -> tuple[Any, list[str]]:
    """The overload in this torch, and the names of the arguments."""
    qualified, *passed = name.split()
    packet, _, overload = qualified.removeprefix("aten::").partition(".")
    try:
        found = getattr(getattr(torch.ops.aten, packet), overload or "default")
    except AttributeError:
        raise NotImplementedError(f"torch {torch.__version__} has no operator {qualified}") from None
    known = {argument.name for argument in found._schema.arguments}
    if missing := [each for each in passed if each not in known]:
        raise NotImplementedError(f"in torch {torch.__version__}, {qualified} has no argument named {missing[0]}")
    return found, passed


def by_schema(name: str) -> Callable[..., Any]:
    """Calls through torch.ops. Arguments go by name from the first one that is keyword-only or has moved."""
    overload, passed = _parse(name)
    positional = [argument.name for argument in overload._schema.arguments if not argument.kwarg_only]
    count = 0
    while count < min(len(passed), len(positional)) and passed[count] == positional[count]:
        count += 1
    call: Callable[..., Any] = overload.op
    keywords = passed[count:]
    if not keywords:
        return call
    return lambda *values: call(*values[:count], **dict(zip(keywords, values[count:], strict=False)))


def find(name: str) -> Callable[..., Any]:
    return shortcuts.find(name.removeprefix("aten::")) or by_schema(name)


def mutates(name: str) -> bool:
    overload, _ = _parse(name)
    return bool(overload._schema.is_mutable) or overload._schema.name.endswith("_")
