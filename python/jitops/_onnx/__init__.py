"""Teaches both of torch's ONNX exporters the operators, so that users need no call of their own.

Each file of `ops/` holds a family's translations, written once against `graph.Graph`. An exporter is told of the
operators when it is imported, and all other modules here wait for an export.
"""

from types import ModuleType
from typing import Any

import torch

from jitops._frameworks import Operator

# Low enough that an export to any opset reaches us, and gets our message if that opset is too old.
_FIRST_OPSET = 9


def register(operator: Operator, exporter: ModuleType) -> None:
    if exporter.__name__ == "torch.onnx":
        _register_for_torchscript(operator, exporter)
    else:
        _register_for_dynamo(operator)


def _register_for_torchscript(operator: Operator, onnx: ModuleType) -> None:
    # torch 2.4 passes the first annotation to issubclass, and Any is no class in Python 3.10.
    def symbolic(context: object, *arguments: Any) -> Any:
        from jitops._onnx.torchscript import TorchScriptGraph
        from jitops._onnx.translations import translate

        return translate(operator, TorchScriptGraph(context), arguments, {})

    onnx.register_custom_op_symbolic(f"jitops::{operator.torch_name}", symbolic, _FIRST_OPSET)


def _register_for_dynamo(operator: Operator) -> None:
    from torch.onnx._internal.exporter._torchlib._torchlib_registry import onnx_impl

    def function(*arguments: Any, **keywords: Any) -> Any:
        from jitops._onnx.dynamo import DynamoGraph
        from jitops._onnx.translations import translate

        return translate(operator, DynamoGraph(), arguments, keywords)

    onnx_impl(getattr(torch.ops.jitops, operator.torch_name).default, no_compile=True)(function)
