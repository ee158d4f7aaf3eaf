"""An operator's kernel for torch's Autograd key.

torch.library.register_autograd would do, but it takes a millisecond to register each operator, and its backward pass
fails when two threads run it at once.
"""

import functools
import inspect
from collections.abc import Sequence
from typing import Any

import torch
from torch.autograd import forward_ad

from jitops._frameworks import Operator
from jitops._frameworks.torch_library import torch_op


def call_with_autograd(operator: Operator, given: tuple[Any, ...]) -> Any:
    if not (torch.is_grad_enabled() and any(getattr(each, "requires_grad", False) for each in _flattened(given))):
        with torch._C._AutoDispatchBelowAutograd():
            return torch_op(operator)(*given)
    signature = operator.native.description
    # torch leaves out trailing arguments that have their default values.
    arguments = (*given, *[parameter.get("default") for parameter in signature["inputs"][len(given) :]])
    result = _function(operator).apply(arguments, *_flattened(arguments))
    return list(result) if signature["outputs"][0]["list"] else result


def refuse_tangents(operator: Operator, arguments: tuple[Any, ...]) -> None:
    """torch would drop them, and report a derivative of zero."""
    tensors = [item for item in _flattened(arguments) if isinstance(item, torch.Tensor)]
    if operator.has_floats and any(forward_ad.unpack_dual(tensor).tangent is not None for tensor in tensors):
        raise NotImplementedError(f"{operator.name}: forward-mode derivatives are not supported; use reverse mode")


def _flattened(values: Sequence[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]


@functools.cache
def _function(operator: Operator) -> Any:
    signature, derivative, op = operator.native.description, operator.derivative, torch_op(operator)
    names = [parameter["name"] for parameter in signature["inputs"]]
    returns_list = signature["outputs"][0]["list"]
    saves_output = derivative is not None and "output" in inspect.signature(derivative.save).parameters
    asks_what_is_wanted = derivative is not None and "wanted" in inspect.signature(derivative.backward).parameters

    # Autograd sees only tensors that are arguments in their own right, hence the second, flat form.
    def forward(ctx: Any, arguments: tuple[Any, ...], *_flat: Any) -> Any:
        with torch._C._AutoDispatchBelowAutograd():
            output = op(*arguments)
        saved = derivative.save(*arguments, **({"output": output} if saves_output else {})) if derivative else {}
        ctx.tensor_names = [key for key, value in saved.items() if isinstance(value, torch.Tensor)]
        ctx.save_for_backward(*[saved.pop(key) for key in ctx.tensor_names])
        ctx.constants = saved
        ctx.owners = [name for name, argument in zip(names, arguments, strict=True) for _ in _flattened([argument])]
        return tuple(output) if returns_list else output

    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if derivative is None:
            raise NotImplementedError(f"{operator.name}: this operator has no derivative")
        saved = dict(zip(ctx.tensor_names, ctx.saved_tensors, strict=True)) | ctx.constants
        if asks_what_is_wanted:
            saved["wanted"] = {
                name for name, needed in zip(ctx.owners, ctx.needs_input_grad[1:], strict=True) if needed
            }
        found = derivative.backward(*([list(grads)] if returns_list else grads), **saved)
        items = {name: iter(_flattened([gradient])) for name, gradient in found.items()}
        return None, *[next(items[name]) if name in items else None for name in ctx.owners]

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward)}
    return type(f"jitops_{operator.name}", (torch.autograd.Function,), methods)
