"""An operator's kernel for torch's Autograd key, in reverse and forward mode.

Like torch's own kernels, it handles one level of torch.func's transforms and then dispatches again for those below.
torch.library.register_autograd does not: it also takes a millisecond for each operator, and its backward pass fails
when two threads run it at once.
"""

import functools
import itertools
from collections.abc import Sequence
from typing import Any

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from jitops._frameworks import Derivative, Operator, Wanted
from jitops._frameworks.torch_rules import Rules


def call_with_autograd(operator: Operator, op: Any, given: tuple[Any, ...]) -> Any:
    arguments = (*given, *operator.defaults[len(given) :])  # torch leaves out trailing defaults
    flat = _flattened(arguments)
    modes = torch.is_grad_enabled(), torch._C._is_fwd_grad_enabled()
    reverse = [modes[0] and getattr(each, "requires_grad", False) for each in flat]
    forward = [_has_tangent(each) for each in flat] if forward_ad._current_level >= 0 else []
    if not (any(reverse) or any(forward)):
        with torch._C._AutoDispatchBelowAutograd():
            return op(*given)
    # Autograd sees only tensors that are arguments in their own right, hence the second, flat form.
    call = _Call(operator, op, arguments, modes, reverse, forward)
    with enable_single_level_autograd_function():
        result = _function(operator).apply(call, *flat)
    return list(result) if call.returns_list else result


class _Call:
    """One call that autograd has recorded. After the forward pass it holds no tensor: autograd's context does."""

    def __init__(
        self,
        operator: Operator,
        op: Any,
        arguments: tuple[Any, ...],
        modes: tuple[bool, bool],
        reverse: list[bool],
        forward: list[bool],
    ) -> None:
        self.operator, self.op, self.arguments, self.modes = operator, op, arguments, modes
        self.returns_list: bool = operator.native.description["outputs"][0]["list"]
        self.owners = [place for place, each in enumerate(arguments) for _ in _flattened([each])]
        self.reverse, self.forward = (self._by_input(flags) for flags in (reverse, forward))

    def _by_input(self, flags: list[bool]) -> Wanted:
        owners = set(itertools.compress(self.owners, flags))
        return tuple(place in owners for place in range(len(self.arguments)))

    def run(self, ctx: Any) -> Any:
        arguments, self.arguments = self.arguments, ()
        # Autograd has turned both modes off, but the transforms below this one still need them.
        with torch.set_grad_enabled(self.modes[0]), forward_ad._set_fwd_grad_enabled(self.modes[1]):  # noqa: SIM117
            with torch._C._AutoDispatchBelowAutograd():
                result = self.op(*arguments)
        outputs = result if isinstance(result, tuple) else (result,)
        derivative = _derivative(self.operator)
        wanted = tuple(map(max, self.reverse, self.forward))
        self.saved = derivative.save(arguments, outputs, wanted) if derivative else []
        self.tensor_places = [place for place, each in enumerate(self.saved) if isinstance(each, torch.Tensor)]
        tensors = [self.saved[place] for place in self.tensor_places]
        for place in self.tensor_places:
            self.saved[place] = None
        ctx.save_for_backward(*tensors)
        self.constant_outputs = derivative.constant_outputs if derivative else ()
        if self.constant_outputs:
            ctx.mark_non_differentiable(*[outputs[place] for place in self.constant_outputs])
        if any(self.forward):
            ctx.save_for_forward(*tensors)
            self.likes = [(each.shape, each.dtype, each.device) for each in _flattened(outputs)]
        ctx.call = self
        return tuple(result) if self.returns_list else result

    def gradients(self, tensors: Sequence[torch.Tensor], grads: Sequence[Any], wanted: Wanted) -> list[Any]:
        """One for each of the flat arguments."""
        derivative, saved = _derivative(self.operator), self.saved.copy()
        if derivative is None:
            raise NotImplementedError(f"{self.operator.name}: this operator has no derivative")
        for place, tensor in zip(self.tensor_places, tensors, strict=True):
            saved[place] = tensor
        found = derivative.backward(saved, grads, wanted)
        items = {place: iter(_flattened([gradient])) for place, gradient in found.items()}
        return [next(items[place]) if place in items else None for place in self.owners]

    def tangents(self, tensors: Sequence[torch.Tensor], given: Sequence[Any]) -> list[torch.Tensor | None]:
        """A backward pass multiplies by the Jacobian's transpose, so its own derivative multiplies by the Jacobian."""
        keeps_graph = torch.is_grad_enabled()
        grads = [
            torch.zeros(shape, dtype=dtype, device=device, requires_grad=dtype.is_floating_point)
            for shape, dtype, device in self.likes
        ]
        for place in self.constant_outputs:
            grads[place] = grads[place].detach()
        with torch.enable_grad():
            pairs = zip(self.gradients(tensors, grads, self.forward), given, strict=True)
            used = [(grad, tangent.to(grad.dtype)) for grad, tangent in pairs if grad is not None]
        if not all(grad.requires_grad for grad, _ in used):
            raise NotImplementedError("autograd cannot follow its backward pass")
        floats = [grad for grad in grads if grad.requires_grad]
        results, vectors = [grad for grad, _ in used], [tangent for _, tangent in used]
        found = iter(
            torch.autograd.grad(results, floats, vectors, create_graph=keeps_graph, allow_unused=True)
            if used
            else [None] * len(floats)
        )
        return [_or_zeros(next(found), grad) if grad.requires_grad else None for grad in grads]


@functools.cache
def _function(operator: Operator) -> Any:
    """A class for each operator, since torch names a `grad_fn` after it."""

    def forward(ctx: Any, call: _Call, *_flat: Any) -> Any:
        return call.run(ctx)

    def backward(ctx: Any, *grads: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return None, *ctx.call.gradients(ctx.saved_tensors, grads, ctx.call.reverse)

    def jvp(ctx: Any, _call: None, *given: Any) -> Any:
        try:
            found = ctx.call.tangents(ctx.saved_tensors, given)
        except NotImplementedError as error:
            raise NotImplementedError(
                f"{operator.name}: forward-mode derivatives are not supported; use reverse mode"
            ) from error
        return tuple(found) if len(found) > 1 or ctx.call.returns_list else found[0]

    methods = {"forward": staticmethod(forward), "backward": staticmethod(backward), "jvp": staticmethod(jvp)}
    return type(f"jitops_{operator.name}", (_SingleLevelFunction,), methods)


@functools.cache
def _derivative(operator: Operator) -> Derivative | None:
    return Rules(operator) if operator.native.rules else operator.derivative


def _has_tangent(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and forward_ad.unpack_dual(value).tangent is not None


def _or_zeros(tensor: torch.Tensor | None, like: torch.Tensor) -> torch.Tensor:
    return torch.zeros_like(like) if tensor is None else tensor


def _flattened(values: Sequence[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
