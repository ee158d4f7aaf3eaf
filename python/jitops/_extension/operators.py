"""ATen's operators, by names such as "aten::add.Tensor self other alpha": an overload, and the arguments passed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch

from jitops._extension import shortcuts

# Operators that later torches dropped for ones in torch.linalg.
_REPLACED: dict[str, Callable[..., Any]] = {
    "aten::cholesky self upper": lambda x, upper: torch.linalg.cholesky(x, upper=upper),
    "aten::cholesky.out self upper out": lambda x, upper, out: torch.linalg.cholesky(x, upper=upper, out=out),
    "aten::qr self some": lambda x, some: torch.linalg.qr(x, "reduced" if some else "complete"),
    "aten::qr.Q self some Q R": lambda x, some, *out: torch.linalg.qr(x, "reduced" if some else "complete", out=out),
}


def _overload(name: str) -> Any:
    qualified = name.partition(" ")[0]
    packet, _, overload = qualified.removeprefix("aten::").partition(".")
    try:
        return getattr(getattr(torch.ops.aten, packet), overload or "default")
    except AttributeError:
        raise NotImplementedError(f"torch {torch.__version__} has no operator {qualified}") from None


def by_schema(name: str) -> Callable[..., Any]:
    """Calls through torch.ops. Arguments go by name from the first one that is keyword-only or has moved."""
    overload = _overload(name)
    qualified, *passed = name.split()
    known = {argument.name for argument in overload._schema.arguments}
    count = 0
    for given, argument in zip(passed, overload._schema.arguments, strict=False):
        is_renamed = given not in known and argument.name not in passed
        if argument.kwarg_only or (given != argument.name and not is_renamed):
            break
        count += 1
    keywords = passed[count:]
    if missing := [each for each in keywords if each not in known]:
        raise NotImplementedError(f"in torch {torch.__version__}, {qualified} has no argument named {missing[0]}")
    call: Callable[..., Any] = overload.op
    if not keywords:
        return call
    return lambda *values: call(*values[:count], **dict(zip(keywords, values[count:], strict=False)))


def find(name: str) -> Callable[..., Any]:
    return _REPLACED.get(name) or shortcuts.find(name.removeprefix("aten::")) or by_schema(name)


def mutates(name: str) -> bool:
    if name in _REPLACED:
        return "." in name  # their only overloads are those with outputs
    schema = _overload(name)._schema
    return bool(schema.is_mutable or schema.name.endswith("_"))
