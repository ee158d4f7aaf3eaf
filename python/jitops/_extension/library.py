"""Makes operators of torch's dispatcher from what a module's TORCH_LIBRARY and RegisterOperators say."""

import functools
import logging
import re
from collections.abc import Callable
from typing import Any

import torch

from jitops._extension.numbering import DTYPES, LAYOUTS, MEMORY_FORMATS

# What could not be registered. A library does that as it is opened, where nothing can be raised.
failures: list[str] = []

# torch takes a library's operators away when the library is collected.
_libraries: list[torch.library.Library] = []

_KEYS = {"CatchAll": "CompositeImplicitAutograd", "Autocast": "AutocastCUDA"}
_SCHEMA_TYPES = {
    **{name: name for name in ("Tensor", "bool", "float", "complex", "Scalar", "str")},
    **{"int64": "int", "dtype": "ScalarType", "device": "Device", "layout": "Layout", "memory_format": "MemoryFormat"},
    **{"optional": "{}?", "list": "{}[]", "tuple": "({})", "dict": "Dict({})", "None": "()"},
}


def _schema_type(words: list[str]) -> str:
    """Takes one of the table's types off the end of `words`, which are in reverse order."""
    name = words.pop()
    items: list[str] = []
    if name not in _SCHEMA_TYPES:
        raise TypeError(f"an operator cannot take or return {name}; its integers must be int64_t")
    while words and words[-1] == ("," if items else "["):
        words.pop()
        items.append(_schema_type(words))
    if items:
        words.pop()
    return _SCHEMA_TYPES[name].format(", ".join(items))


def _infer_schema(name: str, types: list[str]) -> str:
    try:
        result, *parameters = (_schema_type(re.findall(r"[][,]|[^][,]+", each)[::-1]) for each in types)
    except TypeError as error:
        raise TypeError(f"{name}: {error}") from None
    return f"{name}({', '.join(f'{kind} _{index}' for index, kind in enumerate(parameters))}) -> {result}"


def _open(namespace: str, kind: str, key: str) -> torch.library.Library:
    _libraries.append(torch.library.Library(namespace, kind, _KEYS.get(key, key) if kind == "IMPL" else ""))
    return _libraries[-1]


def _define(library: torch.library.Library, schema: str, types: list[str], tags: list[str]) -> None:
    # An inferred schema does not say what the operator changes, so TorchScript must assume the worst.
    is_inferred = "(" not in schema
    if is_inferred and not types:
        raise ValueError(f"{schema} needs a schema, or a function from which to infer one")
    library.define(
        _infer_schema(schema, types) if is_inferred else schema,
        "CONSERVATIVE" if is_inferred else "FROM_SCHEMA",
        tags=tuple(getattr(torch.Tag, tag) for tag in tags),
    )


def _implement(library: torch.library.Library, name: str, key: str | None, function: Any, types: list[str]) -> None:
    name = name.strip().removeprefix(f"{library.ns}::")
    key = key or library.dispatch_key or "CatchAll"
    kernel = _by_position(f"{library.ns}::{name}", function, len(types) - 1) if function else None
    library.impl(name, kernel or torch.library.fallthrough_kernel, _KEYS.get(key, key))


def _by_position(name: str, function: Callable[..., Any], count: int) -> Callable[..., Any]:
    """The dispatcher leaves out trailing defaults, and names what follows the schema's asterisk."""

    def kernel(*placed: Any, **named: Any) -> Any:
        if len(placed) == count:
            return function(*placed)
        rest = _find(name)._schema.arguments[len(placed) :]
        return function(*placed, *(named[each.name] if each.name in named else _default(each) for each in rest))

    return kernel


def _default(argument: Any) -> Any:
    # A schema holds these as c10's numbers.
    members = {"ScalarType": DTYPES, "Layout": LAYOUTS, "MemoryFormat": MEMORY_FORMATS}
    known = members.get(str(argument.real_type).removeprefix("Optional[").removesuffix("]"))
    return known[argument.default_value] if known and argument.default_value is not None else argument.default_value


@functools.cache
def _find(name: str) -> Any:
    namespace, _, rest = name.partition("::")
    operator, _, overload = rest.partition(".")
    try:
        return getattr(getattr(getattr(torch.ops, namespace), operator), overload or "default")
    except AttributeError:
        raise RuntimeError(f"Could not find schema for {name}") from None


def _call(name: str, *arguments: Any) -> Any:
    operator = _find(name)
    given = list(zip(operator._schema.arguments, arguments, strict=True))
    named = {each.name: value for each, value in given if each.kwarg_only}
    return operator(*arguments[: len(given) - len(named)], **named)


def _report_failure(message: str) -> None:
    failures.append(message)
    logging.getLogger("jitops").error("jitops: cannot register an operator: %s", message)


SERVICES: dict[str, Callable[..., Any]] = {
    # (namespace, DEF or IMPL or FRAGMENT, dispatch key) -> a library
    "library.open": _open,
    # (library, a schema or only a name, the kernel's result and parameter types, names of tags)
    "library.define": _define,
    # (library, name, a dispatch key or None for the library's, a function or None to fall through, its types)
    "library.implement": _implement,
    # ("namespace::name.overload") raises if there is no such operator
    "library.find": _find,
    # (such a name, *arguments) -> the operator's result
    "library.call": _call,
    # (message)
    "library.report_failure": _report_failure,
}
