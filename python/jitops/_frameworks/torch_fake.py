"""An operator's outputs for fake and meta tensors, from its signature."""

import operator
from typing import Any

import torch

from jitops._frameworks import Description

_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv}


def fake_outputs(signature: Description, arguments: tuple[Any, ...]) -> Any:
    """Works out the outputs from sizes that may be symbolic. The real call checks everything else."""
    names: dict[str, Any] = {parameter["name"]: parameter.get("default") for parameter in signature["inputs"]}
    lists, tensors = {}, []
    for parameter, argument in zip(signature["inputs"], arguments, strict=False):
        names[parameter["name"]] = argument
        if parameter["list"]:
            lists[parameter["name"]] = argument
        if parameter["kind"] == "tensor" and argument is not None:
            tensors += [(parameter, tensor) for tensor in (argument if parameter["list"] else [argument])]

    first, device = tensors[0][0]["name"], tensors[0][1].device
    for parameter, tensor in tensors:
        subject = f"{signature['label']}: {parameter['name']}"
        if tensor.device != device:
            raise ValueError(f"{subject} must be on the same device as {first} ({device}), got {tensor.device}")
        names.setdefault(parameter["dtype"], tensor.dtype)
        for size, actual in zip(parameter["sizes"], _sizes_of(tensor, parameter, subject), strict=True):
            if len(size) == 1 and isinstance(size[0], str):
                names.setdefault(size[0], actual)

    if (listed := signature["outputs"][0])["list"]:
        rows = zip(*lists.values(), strict=True)
        return [_fake_output(listed, names | dict(zip(lists, row, strict=True)), device) for row in rows]
    head, *rest = signature["outputs"]
    if head["shrinks"]:  # an operator's outputs shrink together
        names["<="] = torch.library.get_ctx().new_dynamic_size()
    output = _fake_output(head, names, device)
    return (
        (output, *(_fake_output(each, names | {"channels_last": False}, device) for each in rest)) if rest else output
    )


def _sizes_of(tensor: torch.Tensor, parameter: Description, subject: str) -> list[Any]:
    """One item for each of the parameter's sizes. That of `...` is the list of the leading dimensions."""
    shape, has_ellipsis = list(tensor.shape), parameter["sizes"][:1] == [["..."]]
    rank = len(parameter["sizes"]) - has_ellipsis
    spare = len(shape) - rank
    if spare < 0 or (spare > 0 and not has_ellipsis):
        raise ValueError(f"{subject} must have {'at least ' * has_ellipsis}{rank} dimensions, got {shape}")
    return [shape[:spare], *shape[spare:]] if has_ellipsis else shape


def _fake_output(output: Description, names: dict[str, Any], device: torch.device) -> torch.Tensor:
    wanted = not output["optional"] or names[f"want_{output['name']}"]
    shape = [_evaluate(size, names) for size in output["sizes"]] if wanted else [0] * max(len(output["sizes"]), 1)
    if shape and isinstance(shape[0], list):
        shape = shape[0] + shape[1:]
    if output["shrinks"]:
        shape[0] = names["<="]
    dtype = names.get(output["dtype"]) or getattr(torch, output["dtype"], torch.float32)
    layout = torch.channels_last if len(shape) == 4 and names.get("channels_last") else torch.contiguous_format
    return torch.empty(shape, dtype=dtype, device=device, memory_format=layout)


def _evaluate(postfix: list[int | str], names: dict[str, Any]) -> Any:
    stack: list[Any] = []
    for term in postfix:
        if isinstance(term, int):
            stack.append(term)
        elif term in _ARITHMETIC:
            right = stack.pop()
            stack.append(_ARITHMETIC[term](stack.pop(), right))
        else:
            stack.append(names[term])
    return stack[0]
