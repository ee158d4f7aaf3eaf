"""The graph of the older exporter, `torch.onnx.export(..., dynamo=False)`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.onnx import JitScalarType  # type: ignore[attr-defined]

from jitops._frameworks import Description
from jitops._onnx.graph import Graph, Value

_SUFFIXES = {int: "i", float: "f", str: "s", torch.Tensor: "t"}


class TorchScriptGraph(Graph):
    def __init__(self, context: Any) -> None:
        super().__init__(context.opset)
        self.context = context

    def read(self, argument: Any, place: int, parameter: Description) -> Any:
        node = argument.node()
        if node.mustBeNone():
            return None
        if node.kind() == "prim::ListConstruct":
            return [self.read(item, place, parameter) for item in node.inputs()]
        if node.kind() == "onnx::Constant" and parameter["kind"] != "tensor":
            return node.t("value").tolist()
        dtype = JitScalarType.from_value(argument).onnx_type().value
        # Inference on the ONNX graph loses sizes that tracing saw, and finds some that scripting did not.
        types = (self.context.original_node.inputsAt(place).type(), argument.type())
        known = (each.varyingSizes() for each in types if isinstance(each, torch.TensorType))
        return Value(self, argument, dtype, next(filter(None, known), None))

    def emit(self, kind: str, inputs: Sequence[Any], attributes: dict[str, Any], outputs: int) -> Sequence[Any]:
        typed = {f"{name}_{_suffix(value)}": value for name, value in attributes.items()}
        result = self.context.op(kind, *(each or self._absent() for each in inputs), outputs=outputs, **typed)
        return result if outputs > 1 else [result]

    def _absent(self) -> Any:
        return self.context.op("prim::Constant").setType(torch.OptionalType.ofTensor())


def _suffix(value: Any) -> str:
    return _SUFFIXES[type(value[0] if isinstance(value, list) else value)]
