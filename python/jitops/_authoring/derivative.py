"""Connects an operator's backward pass to autograd. jitops.h describes the arguments of that pass."""

from collections.abc import Sequence
from typing import Any

from jitops._frameworks import Description, Operator, Wanted


class BackwardPass:
    """What it saves is the pass's arguments, but only the shape and dtype of a tensor that the pass never reads."""

    def __init__(self, forward: Description, backward: Operator) -> None:
        description = backward.native.description
        self._run, self._unread = backward, description["unread"]
        self._inputs, self._outputs = ([each["name"] for each in forward[side]] for side in ("inputs", "outputs"))
        self._takes = [each["name"] for each in description["inputs"]]
        self._gives = [self._inputs.index(each["name"].removeprefix("grad_")) for each in description["outputs"]]
        grads = {place: f"grad_{name}" for place, name in enumerate(self._outputs) if f"grad_{name}" in self._takes}
        ignored = [place for place, grad in grads.items() if grad in self._unread]
        # A body that reads no gradient at all, as a loss's may, has its own idea of them.
        self.constant_outputs: Sequence[int] = ignored if len(ignored) < len(grads) else []

    def save(self, arguments: Sequence[Any], outputs: Sequence[Any], _wanted: Wanted, /) -> list[Any]:
        known = dict(zip(self._inputs + self._outputs, [*arguments, *outputs], strict=True))
        for name in self._unread:
            if known.get(name) is not None:
                known[name] = (known[name].shape, known[name].dtype)
        return [known.get(name) for name in self._takes]

    def backward(self, saved: list[Any], grads: Sequence[Any], wanted: Wanted, /) -> dict[int, Any]:
        if not any(wanted[place] for place in self._gives):
            return {}
        given = {f"grad_{name}": grad for name, grad in zip(self._outputs, grads, strict=True)}
        given |= {f"want_grad_{self._inputs[place]}": wanted[place] for place in self._gives}
        like = next(given[name] for name in self._takes if name in given)
        arguments = []
        for name, value in zip(self._takes, saved, strict=True):
            if isinstance(value, tuple):
                arguments.append(like.new_empty((), dtype=value[1]).expand(value[0]))
            else:
                arguments.append(value if name in self._inputs + self._outputs else given[name])
        found = self._run(*arguments)
        gradients = zip(self._gives, found if len(self._gives) > 1 else [found], strict=True)
        return {place: gradient for place, gradient in gradients if wanted[place]}
