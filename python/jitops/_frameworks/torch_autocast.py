"""Under autocast, tensors that must share a dtype are brought to the widest among them."""

from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from jitops._frameworks import Description

_KEYS = DispatchKeySet(DispatchKey.AutocastCPU) | DispatchKeySet(DispatchKey.AutocastCUDA)


def call_widened(op: Any, signature: Description, arguments: tuple[Any, ...]) -> Any:
    variables = [each["dtype"] if each.get("dtype", "")[:1].isupper() else None for each in signature["inputs"]]
    widest: dict[str, torch.dtype] = {}
    for name, argument in zip(variables, arguments, strict=False):
        for tensor in argument if isinstance(argument, list) else [argument]:
            if name and tensor is not None and tensor.is_floating_point():
                widest[name] = torch.promote_types(widest.get(name, tensor.dtype), tensor.dtype)

    def cast(name: str | None, value: Any) -> Any:
        if isinstance(value, list):
            return [cast(name, item) for item in value]
        return value.to(widest[name]) if name and value is not None and value.is_floating_point() else value

    with torch._C._ExcludeDispatchKeyGuard(_KEYS):
        return op(*map(cast, variables, arguments))
