"""Gives torch.jit.script a twin of a function of jitops.ops: the same body, in terms that TorchScript knows.

The functions cannot be compiled as they stand, since they serve NumPy and CuPy too, and must not import torch. In the
twin, an `Array` is a tensor, a `builtin_function` is its torch operator, and `library_of(...)` is torch's adapter. So a
scripted model holds the same operators as a traced one.
"""

import ast
import functools
import inspect
import linecache
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from jitops._frameworks import Operator
from jitops._frameworks import torch as adapter
from jitops.ops import _arguments


def _pair(operator: str, name: str, value: int | list[int] | tuple[int, int]) -> tuple[int, int]:
    if isinstance(value, int):
        return value, value
    if isinstance(value, tuple):
        return value
    assert isinstance(value, list)
    if len(value) != 2:
        raise ValueError(f"{operator}: {name} must be an int or (height, width), got {value}")
    return value[0], value[1]


def _one_box_array(operator: str, boxes: Tensor | list[Tensor], like: Tensor, columns: int = 4) -> Tensor:
    if isinstance(boxes, Tensor):
        return boxes
    for image, own in enumerate(boxes):
        if own.dim() != 2 or own.size(1) != columns:
            raise ValueError(f"{operator}: boxes[{image}] must have shape [L, {columns}], got {own.shape}")
    return adapter.with_batch_column(boxes, like, columns)


def _has_rank(value: Tensor, rank: int) -> bool:
    return value.dim() == rank


# Helpers whose own bodies find out types that TorchScript has settled beforehand.
_WRITTEN_TWINS: dict[Any, Callable[..., Any]] = {
    _arguments.pair: _pair,
    _arguments.one_box_array: _one_box_array,
    _arguments.has_rank: _has_rank,
}
_NAMES = {"Array": Tensor, "Any": Tensor, "torch_adapter": adapter}


@functools.cache
def twin_of(function: Any) -> Callable[..., Any]:
    if function in _WRITTEN_TWINS:
        return _WRITTEN_TWINS[function]
    rewriter = _Rewriter(function.__globals__)
    source = ast.unparse(rewriter.visit(ast.parse(inspect.getsource(function)))) + "\n"
    # TorchScript reads a function's source, and quotes it in errors.
    file = f"<{function.__module__}.{function.__name__} for TorchScript>"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    namespace = rewriter.namespace | {"__name__": function.__module__}
    exec(compile(source, file, "exec"), namespace)
    twin: Callable[..., Any] = namespace[function.__name__]
    return twin


class _Rewriter(ast.NodeTransformer):
    """Collects in `namespace` what the rewritten function's global names stand for."""

    def __init__(self, names: dict[str, Any]) -> None:
        self.names = names
        self.namespace: dict[str, Any] = dict(_NAMES)

    def visit_arguments(self, node: ast.arguments) -> ast.AST:
        # TorchScript has no keyword-only parameter with a default, and takes no int for a float.
        node.args += node.kwonlyargs
        node.defaults += filter(None, node.kw_defaults)
        node.kwonlyargs, node.kw_defaults = [], []
        for place, parameter in enumerate(node.args[len(node.args) - len(node.defaults) :]):
            if parameter.annotation and ast.unparse(parameter.annotation) == "float":
                node.defaults[place] = ast.Call(_parse("float"), [node.defaults[place]], [])
        return self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        # A tuple passes for a list, but not for a union that has one.
        is_pair = ast.unparse(node) == "int | Sequence[int]"
        return _parse("int | list[int] | tuple[int, int]") if is_pair else self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return _parse("str") if ast.unparse(node.value) == "Literal" else self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        return _parse("torch_adapter") if ast.unparse(node.func) == "library_of" else self.generic_visit(node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> ast.AST:
        node.conversion = -1  # TorchScript has no !r
        return self.generic_visit(node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id == "Sequence":
            return _parse("list")
        if node.id in self.names and node.id not in _NAMES:
            value = self.names[node.id]
            if isinstance(value, (int, float, str, tuple, dict)):  # TorchScript reads no global data
                return _parse(repr(value))
            if inspect.ismethod(value) and isinstance(value.__self__, Operator):
                value = getattr(torch.ops.jitops, value.__self__.torch_name)
            self.namespace[node.id] = twin_of(value) if inspect.isfunction(value) else value
        return node


def _parse(expression: str) -> ast.expr:
    return ast.parse(expression, mode="eval").body
