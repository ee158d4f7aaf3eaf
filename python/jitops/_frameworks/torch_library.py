"""Defines torch.ops.jitops.NAME from a signature: its schema, fake kernel, autograd and autocast."""

import functools
import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import torch

from jitops._frameworks.torch_autograd import Description, autograd_kernel

if TYPE_CHECKING:
    from jitops._frameworks import Derivative


_LIBRARY = torch.library.Library("jitops", "FRAGMENT")
_TYPES = {"tensor": "Tensor", "int": "SymInt", "float": "float", "bool": "bool"}
_AUTOCAST_KEYS = torch._C.DispatchKeySet(torch._C.DispatchKey.AutocastCPU) | torch._C.DispatchKeySet(
    torch._C.DispatchKey.AutocastCUDA
)
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "//": operator.floordiv}


def define(signature: Description, kernel: Callable[..., Any], derivative: "Derivative | None") -> Any:
    name = signature["name"]
    _LIBRARY.define(_schema(signature), tags=[torch.Tag.pt2_compliant_tag])
    for backend in ("CPU", "CUDA"):
        _LIBRARY.impl(name, kernel, backend)
    fake = functools.partial(_fake, signature)
    if any(output["shrinks"] for output in signature["outputs"]):
        # It looks up its caller's module, by a search of every loaded one unless this cache has the answer.
        vars(inspect).get("modulesbyfile", {})[__file__] = __name__
        torch.library.register_fake(f"jitops::{name}", fake, lib=_LIBRARY)
    else:
        # It serves fake tensors too, and is much quicker to register.
        _LIBRARY.impl(name, fake, "Meta")
    op = getattr(torch.ops.jitops, name).default
    has_floats = not all(output["dtype"].startswith(("int", "uint", "bool")) for output in signature["outputs"])
    _LIBRARY.impl(
        name, autograd_kernel(signature, derivative, op) if has_floats else torch.library.fallthrough_kernel, "Autograd"
    )
    _register_autocast(signature, op)
    return op


def _schema(signature: Description) -> str:
    declared = []
    defaults_allowed = True  # torch wants none before a required argument
    for parameter in reversed(signature["inputs"]):
        default = parameter.get("default")
        defaults_allowed = defaults_allowed and (default is not None or parameter.get("optional", False))
        default = float(default) if parameter["kind"] == "float" and default is not None else default
        declared.append(f"{_type_of(parameter)} {parameter['name']}" + (f"={default}" if defaults_allowed else ""))
    results = ", ".join(_type_of(output).rstrip("?") for output in signature["outputs"])
    return f"{signature['name']}({', '.join(reversed(declared))}) -> ({results})"


def _type_of(parameter: Description) -> str:
    return _TYPES[parameter["kind"]] + ("[]" if parameter["list"] else "?" if parameter.get("optional") else "")


def _fake(signature: Description, *arguments: Any) -> Any:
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
        if tensor.ndim != len(parameter["sizes"]):
            raise ValueError(f"{subject} must have {len(parameter['sizes'])} dimensions, got {list(tensor.shape)}")
        names.setdefault(parameter["dtype"], tensor.dtype)
        for size, actual in zip(parameter["sizes"], tensor.shape, strict=True):
            if len(size) == 1 and isinstance(size[0], str):
                names.setdefault(size[0], actual)

    if (listed := signature["outputs"][0])["list"]:
        rows = zip(*lists.values(), strict=True)
        return [_fake_output(listed, names | dict(zip(lists, row, strict=True)), device) for row in rows]
    head, *rest = signature["outputs"]
    output = _fake_output(head, names, device)
    return (
        (output, *(_fake_output(each, names | {"channels_last": False}, device) for each in rest)) if rest else output
    )


def _fake_output(output: Description, names: dict[str, Any], device: torch.device) -> torch.Tensor:
    wanted = not output["optional"] or names[f"want_{output['name']}"]
    shape = [_evaluate(size, names) for size in output["sizes"]] if wanted else [0] * max(len(output["sizes"]), 1)
    if output["shrinks"]:
        shape[0] = torch.library.get_ctx().new_dynamic_size()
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


def _register_autocast(signature: Description, op: Any) -> None:
    """Under autocast, tensors that must share a dtype are brought to the widest among them."""
    variables = [each["dtype"] if each.get("dtype", "")[:1].isupper() else None for each in signature["inputs"]]
    if not any(
        name and (variables.count(name) > 1 or each["list"])
        for name, each in zip(variables, signature["inputs"], strict=True)
    ):
        return

    def kernel(*arguments: Any) -> Any:
        widest: dict[str, torch.dtype] = {}
        for name, argument in zip(variables, arguments, strict=False):
            for tensor in argument if isinstance(argument, list) else [argument]:
                if name and tensor is not None and tensor.is_floating_point():
                    widest[name] = torch.promote_types(widest.get(name, tensor.dtype), tensor.dtype)

        def cast(name: str | None, value: Any) -> Any:
            if isinstance(value, list):
                return [cast(name, item) for item in value]
            return value.to(widest[name]) if name and value is not None and value.is_floating_point() else value

        with torch._C._ExcludeDispatchKeyGuard(_AUTOCAST_KEYS):
            return op(*map(cast, variables, arguments))

    for key in ("AutocastCPU", "AutocastCUDA"):
        _LIBRARY.impl(signature["name"], kernel, key)
