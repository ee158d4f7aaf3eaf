"""Finds an operator's translation, and calls it with the operator's arguments by name.

A translation is a function in the `__all__` of a file of `ops/`, named after its operator. It takes a `Graph`, then the
signature's inputs. Tensors come as `Value`s and settings as Python's numbers. A setting that the model may compute
is annotated `int | Value`.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

from jitops._frameworks import Description, Operator
from jitops._onnx import ops
from jitops._onnx.graph import ExportError, Graph, Value

_LEAST_OPSET = 16  # it brought GridSample, and RoiAlign's half-pixel shift


def translate(operator: Operator, graph: Graph, arguments: Sequence[Any], keywords: dict[str, Any]) -> Any:
    try:
        function = _translation(operator.torch_name, graph.opset)
        inputs: list[Description] = operator.native.description["inputs"]
        given = dict(zip((each["name"] for each in inputs), arguments, strict=False)) | keywords
        named = {each["name"]: _read(graph, function, place, each, given) for place, each in enumerate(inputs)}
        named.pop("channels_last", None)  # ONNX has no layouts
        result = function(graph, **named)
    except ExportError as error:
        raise ExportError(f"{operator.name}: {error}") from None
    return tuple(each.node for each in result) if isinstance(result, tuple) else result.node


def _translation(name: str, opset: int) -> Callable[..., Any]:
    known = _translations()
    if name not in known:
        raise ExportError(f"this operator has no ONNX export; these have one: {', '.join(sorted(known))}")
    if opset < _LEAST_OPSET:
        raise ExportError(f"ONNX export needs opset_version={_LEAST_OPSET} or later, got {opset}")
    return known[name]


@functools.cache
def _translations() -> dict[str, Callable[..., Any]]:
    modules = [importlib.import_module(f"{ops.__name__}.{each.name}") for each in pkgutil.iter_modules(ops.__path__)]
    return {name: getattr(module, name) for module in modules for name in module.__all__}


def _read(graph: Graph, function: Callable[..., Any], place: int, parameter: Description, given: dict[str, Any]) -> Any:
    name = parameter["name"]
    if name not in given:
        return parameter.get("default")
    value = graph.read(given[name], place, parameter)
    is_computed = any(isinstance(item, Value) for item in (value if parameter["list"] else [value]))
    if is_computed and parameter["kind"] != "tensor" and function.__annotations__.get(name) != int | Value:
        raise ExportError(f"{name} must be a constant for ONNX export, but the model computes it")
    return value
