"""Connects an operator's backward pass to autograd. jitops.h describes the arguments of that pass."""

from typing import Any

from jitops._frameworks import Derivative, Description, Operator


def derivative_of(forward: Description, backward: Operator) -> Derivative:
    inputs = [each["name"] for each in forward["inputs"]]
    outputs = [each["name"] for each in forward["outputs"]]
    description = backward.native.description
    takes = [each["name"] for each in description["inputs"]]
    gives = [each["name"].removeprefix("grad_") for each in description["outputs"]]

    # Keys are positions among the backward pass's arguments, since the user's names could be any.
    def save(*arguments: Any, output: Any) -> dict[str, Any]:
        known = dict(zip(inputs + outputs, arguments + (output if len(outputs) > 1 else (output,)), strict=True))
        saved = {}
        for place, name in enumerate(takes):
            if name in description["unread"] and known.get(name) is not None:
                saved[f"like{place}"] = (known[name].shape, known[name].dtype)
            elif name in known:
                saved[f"at{place}"] = known[name]
        return saved

    def run(*grads: Any, wanted: set[str], **saved: Any) -> dict[str, Any]:
        needed = wanted.intersection(gives)
        if not needed:
            return {}
        given = {f"grad_{name}": grad for name, grad in zip(outputs, grads, strict=True)}
        given |= {f"want_grad_{name}": name in needed for name in gives}
        like = next(given[name] for name in takes if name in given)
        arguments = []
        for place, name in enumerate(takes):
            if f"like{place}" in saved:
                shape, dtype = saved[f"like{place}"]
                arguments.append(like.new_empty((), dtype=dtype).expand(shape))
            else:
                arguments.append(saved[f"at{place}"] if f"at{place}" in saved else given[name])
        found = backward(*arguments)
        return {
            name: grad for name, grad in zip(gives, found if len(gives) > 1 else [found], strict=True) if name in needed
        }

    return Derivative(save, run)
