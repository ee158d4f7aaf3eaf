"""A backward pass that is a Python function. The names of its parameters say what it takes, and so what is saved."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from jitops._frameworks import Description, Wanted


class BackwardFunction:
    def __init__(self, forward: Description, function: Callable[..., Any]) -> None:
        inputs, outputs = forward["inputs"], forward["outputs"]
        self._function, self._label = function, forward["label"]
        self._floats = {each["name"]: place for place, each in enumerate(inputs) if _is_float(each)}
        # Each of these leads from a name to where its value is.
        values = {each["name"]: place for place, each in enumerate(inputs + outputs)}
        sizes = {name: where for name, where in _sizes_of(inputs).items() if name not in values}
        grads = {f"grad_{each['name']}": place for place, each in enumerate(outputs) if _is_float(each)}
        wants = {f"want_grad_{name}": place for name, place in self._floats.items()}
        taken = _parameters_of(function, self._label, [*grads, *values, *sizes, *wants])
        if shared := [name for name in taken if name in (grads | wants) and name in (values | sizes)]:
            raise ValueError(f"{self._label}: the backward pass needs the name {shared[0]}")
        self._values, self._grads, self._wants = (
            {name: place for name, place in each.items() if name in taken} for each in (values, grads, wants)
        )
        self._sizes = {name: where for name, where in sizes.items() if name in taken}
        if not (self._grads and self._floats):
            raise ValueError(
                f"{self._label}: a backward function takes grad_NAME of a float output, "
                "and returns the gradients of the float inputs"
            )
        self.constant_outputs: Sequence[int] = [place for place in grads.values() if place not in self._grads.values()]

    def save(self, arguments: Sequence[Any], outputs: Sequence[Any], _wanted: Wanted, /) -> list[Any]:
        values = [*arguments, *outputs]
        sizes = [arguments[place].shape[dimension] for place, dimension in self._sizes.values()]
        return [values[place] for place in self._values.values()] + sizes

    def backward(self, saved: list[Any], grads: Sequence[Any], wanted: Wanted, /) -> dict[int, Any]:
        given = dict(zip([*self._values, *self._sizes], saved, strict=True))
        given |= {name: grads[place] for name, place in self._grads.items()}
        given |= {name: wanted[place] for name, place in self._wants.items()}
        found = self._by_name(self._function(**given))
        return {place: found[name] for name, place in self._floats.items() if name in found and wanted[place]}

    def _by_name(self, result: Any) -> Mapping[str, Any]:
        if isinstance(result, Mapping):
            if result.keys() <= self._floats.keys():
                return result
            got = f"the keys {list(result)}"
        else:
            items = result if isinstance(result, (tuple, list)) else [result]
            if result is not None and len(items) == len(self._floats):
                return dict(zip(self._floats, items, strict=True))
            got = "None" if result is None else str(len(items))
        raise TypeError(
            f"{self._label}: the backward function must return a gradient or None for each of "
            f"({', '.join(self._floats)}), or a dict by those names; got {got}"
        )


def identity_of(function: Callable[..., Any]) -> str:
    """Text that goes into the operator's name, which torch's caches and exported programs know it by.

    It is the same in every process. Within one, functions that differ despite their source get a number as well.
    """
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        source = getattr(function, "__qualname__", type(function).__qualname__)
    # Running a definition again, as a notebook does, makes a new object with the same behaviour.
    is_plain = inspect.isfunction(function) and not (
        function.__closure__ or function.__defaults__ or function.__kwdefaults__
    )
    behaviour = (function.__code__, id(function.__globals__)) if is_plain else id(function)
    known = _behaviours.setdefault(source, {})
    number, _kept_alive = known.setdefault(behaviour, (len(known), function))
    return f"{number} {source}"


def _parameters_of(function: Callable[..., Any], label: str, offered: list[str]) -> list[str]:
    taken = []
    for each in inspect.signature(function).parameters.values():
        if each.name in offered and each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            taken.append(each.name)
        elif each.default is each.empty:
            raise ValueError(
                f"{label}: the backward function cannot take {each}; it is given by name any of {', '.join(offered)}"
            )
    return taken


def _sizes_of(inputs: list[Description]) -> dict[str, tuple[int, int]]:
    """For each named size, a required input that has it, and its dimension there, counted from the last."""
    return {
        size[0]: (place, dimension - len(each["sizes"]))
        for place, each in enumerate(inputs)
        if each["kind"] == "tensor" and not each["optional"]
        for dimension, size in enumerate(each["sizes"])
        if len(size) == 1 and str(size[0]).isidentifier()
    }


def _is_float(parameter: Description) -> bool:
    return parameter["kind"] == "tensor" and not parameter["dtype"].startswith(("int", "uint", "bool"))


_behaviours: dict[str, dict[object, tuple[int, object]]] = {}
