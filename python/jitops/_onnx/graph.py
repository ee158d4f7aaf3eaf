"""An ONNX graph under construction, whichever exporter builds it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from jitops._frameworks import Description

# ONNX's numbers for dtypes.
FLOAT32, INT64, BOOL, FLOAT64 = 1, 7, 9, 11

_TORCH_DTYPES = {FLOAT32: torch.float32, INT64: torch.int64, FLOAT64: torch.float64}
# Each output's dtype, where None is that of the node's data. Other nodes have one output, of that dtype.
_OUTPUTS: dict[str, tuple[int | None, ...]] = {
    **dict.fromkeys(("And", "Equal", "Greater", "GreaterOrEqual", "IsNaN", "Less"), (BOOL,)),
    **dict.fromkeys(("NonMaxSuppression", "NonZero", "Shape"), (INT64,)),
    "TopK": (None, INT64),
    "Unique": (None, INT64, INT64, INT64),
}
_END = 2**63 - 1


class ExportError(RuntimeError):
    """The type from which the TorchScript exporter falls through, if the user has asked it to."""


class Graph(ABC):
    """`graph.Gather(x, [0, 2], axis=1)` adds that node, and returns its output or a tuple of them.

    An input may be a number or a list of them. Ints become int64, and floats take the dtype of the node's data.
    """

    def __init__(self, opset: int) -> None:
        self.opset = opset
        self._constants: dict[tuple[str, int], Value] = {}

    @abstractmethod
    def read(self, argument: Any, place: int, parameter: Description) -> Any:
        """Turns the exporter's form of an operator's argument into a `Value`, a number, None or a list."""

    @abstractmethod
    def emit(self, kind: str, inputs: Sequence[Any], attributes: dict[str, Any], outputs: int) -> Sequence[Any]:
        """Adds a node. Inputs and outputs are the exporter's own objects, and None is an absent input."""

    def __getattr__(self, kind: str) -> Callable[..., Any]:
        return partial(self._add, kind)

    def _add(self, kind: str, *inputs: Any, **attributes: Any) -> Any:
        data = next((each.dtype for each in inputs if isinstance(each, Value) and each.dtype != BOOL), BOOL)
        values = [each if each is None or isinstance(each, Value) else self.constant(each, data) for each in inputs]
        dtypes = _OUTPUTS.get(kind, (attributes.get("to"),))
        nodes = self.emit(kind, [each and each.node for each in values], attributes, len(dtypes))
        outputs = tuple(Value(self, node, dtype or data) for node, dtype in zip(nodes, dtypes, strict=True))
        return outputs if len(outputs) > 1 else outputs[0]

    def constant(self, numbers: Any, float_dtype: int = FLOAT32) -> "Value":
        dtype = float_dtype if torch.tensor(numbers, device="cpu").is_floating_point() else INT64
        if (key := (repr(numbers), dtype)) not in self._constants:
            tensor = torch.tensor(numbers, dtype=_TORCH_DTYPES[dtype], device="cpu")
            self._constants[key] = Value(self, self.emit("Constant", [], {"value": tensor}, 1)[0], dtype)
        return self._constants[key]

    def arange(self, count: "Value") -> "Value":
        """0, 1, ... up to `count`, which has one element, and in its dtype."""
        zero, one = (0, 1) if count.dtype == INT64 else (0.0, 1.0)
        numbers: Value = self.Range(zero, self.Squeeze(count), one)
        return numbers


def working_dtype(*values: "Value | None") -> int:
    """ONNX's operators take one dtype, where ours take several and compute in float32 or wider."""
    return FLOAT64 if any(each and each.dtype == FLOAT64 for each in values) else FLOAT32


def _binary(kind: str) -> Callable[["Value", Any], "Value"]:
    return lambda value, other: value._apply(kind, other)


@dataclass(eq=False)
class Value:
    """A tensor of the graph, with NumPy's arithmetic and basic indexing."""

    graph: Graph
    node: Any
    dtype: int
    sizes: Sequence[int | None] | None = None  # of an operator's argument, as far as the exporter knows them

    def _apply(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        result: Value = getattr(self.graph, kind)(self, *others, **attributes)
        return result

    __add__ = _binary("Add")
    __sub__ = _binary("Sub")
    __mul__ = _binary("Mul")
    __truediv__ = _binary("Div")
    __lt__ = _binary("Less")
    __gt__ = _binary("Greater")
    __ge__ = _binary("GreaterOrEqual")
    __and__ = _binary("And")

    def __getitem__(self, index: Any) -> "Value":
        """Takes ints, slices with no step, None, and one-dimensional `Value`s."""
        result, axis = self, 0
        for item in index if isinstance(index, tuple) else (index,):
            if item is None:
                result = result._apply("Unsqueeze", [axis])
            elif not isinstance(item, slice):
                result = result._apply("Gather", item, axis=axis)
            elif item.start is not None or item.stop is not None:
                bounds = (item.start or 0, _END if item.stop is None else item.stop)
                result = result._apply("Slice", *map(_as_vector, bounds), [axis])
            axis += not isinstance(item, int)
        return result

    def to(self, dtype: int) -> "Value":
        return self if dtype == self.dtype else self._apply("Cast", to=dtype)

    def size(self, axis: int) -> "Value":
        """As a vector of one element, read when the model runs."""
        return self._apply("Shape")._apply("Gather", [axis])

    def fixed_size(self, axis: int, what: str) -> int:
        size = self.sizes[axis] if self.sizes else None
        if size is None:
            raise ExportError(f"{what} must be fixed for ONNX export, but it is dynamic or unknown")
        return size

    def reshape(self, *sizes: "int | Value") -> "Value":
        """Every size is spelt out, since -1 means nothing in a tensor with no elements."""
        return self._apply("Reshape", self.graph.Concat(*map(_as_vector, sizes), axis=0), allowzero=1)

    def permute(self, *axes: int) -> "Value":
        return self._apply("Transpose", perm=list(axes))

    def amax(self, axis: int) -> "Value":
        if self.graph.opset < 18:
            return self._apply("ReduceMax", axes=[axis], keepdims=0)
        return self._apply("ReduceMax", [axis], keepdims=0)


def _as_vector(number: int | Value) -> list[int] | Value:
    return number if isinstance(number, Value) else [number]
