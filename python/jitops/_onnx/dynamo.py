"""The graph of the newer exporter, `torch.onnx.export(..., dynamo=True)`, which itself needs onnxscript."""

from collections.abc import Sequence
from typing import Any

from onnxscript import evaluator, ir

from jitops._frameworks import Description
from jitops._onnx.graph import Graph, Value


class DynamoGraph(Graph):
    def __init__(self) -> None:
        # While it translates a node, the exporter is onnxscript's evaluator, and records these calls.
        self.operators = evaluator.default().opset
        super().__init__(self.operators.version)

    def read(self, argument: Any, place: int, parameter: Description) -> Any:
        if isinstance(argument, list):
            return [self.read(item, place, parameter) for item in argument]
        if not isinstance(argument, ir.Value):
            return argument
        sizes = [size if isinstance(size, int) else None for size in argument.shape or ()]
        return Value(self, argument, int(argument.dtype), sizes)

    def emit(self, kind: str, inputs: Sequence[Any], attributes: dict[str, Any], outputs: int) -> Sequence[Any]:
        if kind == "Constant":
            attributes = {"value": ir.tensor(attributes["value"].numpy())}
        result = getattr(self.operators, kind)(*inputs, **attributes)
        return result if outputs > 1 else [result]
