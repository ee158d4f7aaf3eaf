"""Defines torch.ops.jitops.NAME from a signature.

Every process pays for this, and one that only makes plain eager calls never reaches these kernels. So their modules
are imported, and torch's Python object for the operator is made, at their first use.
"""

import inspect
import keyword
from collections.abc import Callable
from typing import Any

import torch

from jitops._frameworks import Description, Operator

_LIBRARY = torch.library.Library("jitops", "FRAGMENT")
_TYPES = {"tensor": "Tensor", "int": "SymInt", "float": "float", "bool": "bool"}


def define(operator: Operator, kernel: Callable[..., Any]) -> None:
    signature, name = operator.native.description, operator.torch_name

    def fake(*arguments: Any) -> Any:
        from jitops._frameworks.torch_fake import fake_outputs

        return fake_outputs(signature, arguments)

    def autograd(*arguments: Any) -> Any:
        from jitops._frameworks.torch_autograd import call_with_autograd

        return call_with_autograd(operator, torch_op(operator), arguments)

    def batched(*arguments: Any) -> Any:
        from jitops._frameworks.torch_vmap import call_batched

        return call_batched(operator, torch_op(operator), arguments)

    def legacy_batched(*arguments: Any) -> Any:
        from jitops._frameworks.torch_vmap import call_legacy_batched

        return call_legacy_batched(operator, torch_op(operator), arguments)

    def autocast(*arguments: Any) -> Any:
        from jitops._frameworks.torch_autocast import call_widened

        return call_widened(torch_op(operator), signature, arguments)

    _LIBRARY.define(_schema(signature), tags=[torch.Tag.pt2_compliant_tag])
    for key in ("CPU", "CUDA"):
        _LIBRARY.impl(name, kernel, key)
    if any(output["shrinks"] for output in signature["outputs"]):
        # It looks up its caller's module, by a search of every loaded one unless this cache has the answer.
        vars(inspect).get("modulesbyfile", {})[__file__] = __name__
        torch.library.register_fake(f"jitops::{name}", fake, lib=_LIBRARY)
    else:
        # It serves fake tensors too, and is much quicker to register.
        _LIBRARY.impl(name, fake, "Meta")
    _LIBRARY.impl(name, autograd if operator.has_floats else torch.library.fallthrough_kernel, "Autograd")
    _LIBRARY.impl(name, batched, "FuncTorchBatched")
    _LIBRARY.impl(name, legacy_batched, "Batched")
    if _shares_a_dtype(signature):
        for key in ("AutocastCPU", "AutocastCUDA"):
            _LIBRARY.impl(name, autocast, key)


def torch_op(operator: Operator) -> Any:
    return getattr(torch.ops.jitops, operator.torch_name).default


def _schema(signature: Description) -> str:
    declared = []
    defaults_allowed = True  # torch wants none before a required argument
    for parameter in reversed(signature["inputs"]):
        default = parameter.get("default")
        defaults_allowed = defaults_allowed and (default is not None or parameter.get("optional", False))
        default = float(default) if parameter["kind"] == "float" and default is not None else default
        declared.append(f"{_type_of(parameter)} {_name_of(parameter)}" + (f"={default}" if defaults_allowed else ""))
    results = ", ".join(_type_of(output).rstrip("?") for output in signature["outputs"])
    return f"{signature['name']}({', '.join(reversed(declared))}) -> ({results})"


def _name_of(parameter: Description) -> str:
    """torch's parser refuses Python's words, such as `in`. No user's name starts with this prefix."""
    name: str = parameter["name"]
    return f"jitops_{name}" if keyword.iskeyword(name) or name in ("NoneType", "Ellipsis") else name


def _type_of(parameter: Description) -> str:
    return _TYPES[parameter["kind"]] + ("[]" if parameter["list"] else "?" if parameter.get("optional") else "")


def _shares_a_dtype(signature: Description) -> bool:
    tensors = [each for each in signature["inputs"] if each.get("dtype", "")[:1].isupper()]
    return len({each["dtype"] for each in tensors}) < len(tensors) or any(each["list"] for each in tensors)
