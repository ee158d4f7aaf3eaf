"""Autograd and autocast for torchvision's operators, where they were lost with its binary."""

from typing import Any

import torch

from jitops.compat._torchvision.kernels import KERNELS

_INPUT_SIZES = ("batch_size", "channels", "height", "width")
_SECOND_RESULTS = ("argmax", "channel_mapping")
_AUTOCAST_KEYS = ("AutocastCPU", "AutocastCUDA")


def register_autograd(library: torch.library.Library, name: str, operator: Any) -> None:
    if name.endswith("_backward"):
        _refuse_derivative(library, name, operator)
    elif f"_{name}_backward" in KERNELS:
        _connect(library, operator, getattr(torch.ops.torchvision, f"_{name}_backward").default)


def _refuse_derivative(library: torch.library.Library, name: str, operator: Any) -> None:
    def backward(_ctx: Any, *_grads: torch.Tensor) -> None:
        raise NotImplementedError(f"torchvision::{name} has no derivative; the operators of jitops.ops may have one")

    torch.library.register_autograd(operator, backward, lib=library)


def _connect(library: torch.library.Library, forward: Any, spread: Any) -> None:
    """A backward operator's parameters are named after the forward's, its input's sizes, or its second result."""
    given, (_, *wanted) = ([each.name for each in operator._schema.arguments] for operator in (forward, spread))

    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        known = dict(zip(given, inputs, strict=True)) | dict(zip(_INPUT_SIZES, inputs[0].shape, strict=True))
        if isinstance(output, tuple):
            known |= dict.fromkeys(_SECOND_RESULTS, output[1])
        values = [known[name] for name in wanted]
        # Every schema lists its tensors first.
        ctx.save_for_backward(*(value for value in values if isinstance(value, torch.Tensor)))
        ctx.scalars = [value for value in values if not isinstance(value, torch.Tensor)]

    def backward(ctx: Any, grad: torch.Tensor, *_: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        found = spread(grad, *ctx.saved_tensors, *ctx.scalars)
        grads = found if isinstance(found, tuple) else (found,)
        return *grads, *[None] * (len(given) - len(grads))

    torch.library.register_autograd(forward, backward, setup_context=setup_context, lib=library)


def register_autocast(library: torch.library.Library, name: str, operator: Any) -> None:
    """As in torchvision, an operator runs in float32 at least, and its result has the input's dtype."""
    if name != "nms" and f"_{name}_backward" not in KERNELS:
        return
    cpu, cuda = (torch._C.DispatchKeySet(getattr(torch._C.DispatchKey, key)) for key in _AUTOCAST_KEYS)

    def kernel(*arguments: Any) -> Any:
        def widened(value: Any) -> Any:
            return value.to(torch.promote_types(value.dtype, torch.float32)) if _is_float(value) else value

        def narrowed(value: Any) -> Any:
            return value.to(arguments[0].dtype) if _is_float(value) else value

        with torch._C._ExcludeDispatchKeyGuard(cpu | cuda):
            result = operator(*map(widened, arguments))
        return tuple(map(narrowed, result)) if isinstance(result, tuple) else narrowed(result)

    for key in _AUTOCAST_KEYS:
        library.impl(name, kernel, key)


def _is_float(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.is_floating_point()
