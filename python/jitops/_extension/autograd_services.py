"""The services behind torch::autograd::Function. As in services.py, they may be added to, but never changed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import torch

_Tensors = list[torch.Tensor | None]


class _Forward(NamedTuple):
    """What the C++ forward pass did."""

    are_tensors: list[bool]  # for each gradient that the backward pass must return
    outputs: _Tensors
    saved: _Tensors
    dirty: _Tensors
    non_differentiable: _Tensors
    materializes: bool
    saved_data: dict[str, Any]


def _defined(tensors: _Tensors) -> list[torch.Tensor]:
    return [each for each in tensors if each is not None]


def _adopt(node: Any, forward: _Forward, *_inputs: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
    node.are_tensors, node.saved_data = forward.are_tensors, forward.saved_data
    node.save_for_backward(*forward.saved)
    if forward.dirty:
        node.mark_dirty(*_defined(forward.dirty))
    if forward.non_differentiable:
        node.mark_non_differentiable(*_defined(forward.non_differentiable))
    node.set_materialize_grads(forward.materializes)
    return tuple(forward.outputs)


def _for_tensors(name: str, gradients: _Tensors, are_tensors: list[bool]) -> _Tensors:
    """Checks them as torch does, which lets undefined ones run over."""
    expected = len(are_tensors)
    if len(gradients) < expected or _defined(gradients[expected:]):
        raise RuntimeError(
            f"function {name} returned an incorrect number of gradients (expected {expected}, got {len(gradients)})"
        )
    kept = []
    for place, is_tensor in enumerate(are_tensors):
        if is_tensor:
            kept.append(gradients[place])
        elif gradients[place] is not None:
            raise RuntimeError(
                f"function {name} returned a gradient that is defined at position {place + 1},"
                " but the corresponding forward input was not a Variable"
            )
    return kept


def _make_function(class_name: str) -> type:
    name = f"torch::autograd::CppNode<{class_name}>"

    def backward(node: Any, *incoming: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        outgoing, node.saved_data = vars(function)["run_backward"](node, node.saved_data, incoming)
        gradients = zip(_for_tensors(name, outgoing, node.are_tensors), node.needs_input_grad[1:], strict=True)
        # Python's functions, unlike C++'s, may not return a gradient for an undefined tensor.
        return None, *(gradient if is_needed else None for gradient, is_needed in gradients)

    passes = {"forward": staticmethod(_adopt), "backward": staticmethod(backward)}
    function = type(f"CppNode<{class_name}>", (torch.autograd.Function,), passes)
    return function


def _needs_gradient(node: Any, index: int) -> bool:
    needs: tuple[bool, ...] = node.needs_input_grad[1:]
    if index >= len(needs):
        raise IndexError(f"needs_input_grad: there is no tensor input number {index}")
    return needs[index]


def _swap_grad_mode(enabled: bool) -> bool:
    was_enabled = torch.is_grad_enabled()
    if enabled != was_enabled:
        torch._C._set_grad_enabled(enabled)
    return was_enabled


SERVICES: dict[str, Callable[..., Any]] = {
    # (the C++ class's name) -> a function, in which the module must define
    # run_backward(node, saved_data, gradients) -> (gradients, saved_data)
    "autograd_function": _make_function,
    # (function, the tensors among the arguments, *the fields of _Forward) -> the outputs, with their history
    "autograd_record": lambda function, inputs, *forward: function.apply(_Forward(*forward), *inputs),
    # (node, the index of one of those tensors) -> whether it needs a gradient
    "autograd_needs_gradient": _needs_gradient,
    # (enabled) -> whether it was
    "autograd_swap_grad_mode": _swap_grad_mode,
    # (a tensor that was written through its pointer)
    "autograd_increment_version": torch.autograd.graph.increment_version,
    # (outputs, inputs, gradients, retain_graph, create_graph, allow_unused) -> the inputs' gradients
    "autograd_grad_": lambda outputs, inputs, gradients, retain, create, allow_unused: torch.autograd.grad(
        outputs, inputs, gradients or None, retain, create, allow_unused=allow_unused
    ),
    # (outputs, gradients, retain_graph, create_graph, inputs)
    "autograd_backward_": lambda outputs, gradients, retain, create, inputs: torch.autograd.backward(
        outputs, gradients or None, retain, create, inputs=inputs or None
    ),
}
