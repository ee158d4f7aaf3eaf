"""torch tensors: the direct path for plain eager calls, and the dispatcher's for all others."""

from types import ModuleType
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_dynamo_compiling

from jitops import _native
from jitops._frameworks import Operator
from jitops._frameworks.dtypes import DTYPES
from jitops._frameworks.torch_library import define, torch_op
from jitops._imports import when_imported

TENSOR_TYPES = (torch.Tensor, torch.fx.Proxy)
# The second is where torch has kept its own translations since 2.7. The public way would have users pass a table to
# each export.
_ONNX_EXPORTERS = ("torch.onnx", "torch.onnx._internal.exporter._torchlib.ops")

framework = _native.Torch(torch, {getattr(torch, name): numbers for name, numbers in DTYPES.items()})


def register(operator: Operator) -> None:
    def kernel(*arguments: Any) -> Any:
        return operator.native.call(framework, arguments, True)

    def tell(exporter: ModuleType) -> None:
        from jitops import _onnx

        _onnx.register(operator, exporter)

    define(operator, kernel)
    for name in _ONNX_EXPORTERS:
        when_imported(name, tell)


def call(operator: Operator, arguments: tuple[Any, ...]) -> Any:
    # The dispatcher would double the cost of a small call, so it is skipped unless something is watching.
    if is_dynamo_compiling() or forward_ad._current_level >= 0:
        return torch_op(operator)(*arguments)
    try:
        result = operator.native.call(framework, arguments, False)
    except TypeError:
        # Autocast, which only the dispatcher applies, may reconcile the dtypes.
        if not torch._C._is_any_autocast_enabled():
            raise
        result = NotImplemented
    return torch_op(operator)(*arguments) if result is NotImplemented else result


def device_of(tensor: torch.Tensor) -> torch.device:
    return tensor.device


def detached(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.detach()


@torch.fx.wrap  # a proxy has no dtype yet
def as_int64(labels: torch.Tensor) -> torch.Tensor:
    """Integers that are equal just where the labels are."""
    if not labels.is_floating_point():
        return labels.long()
    if not (torch.jit.is_scripting() or torch.jit.is_tracing() or is_compiling()):  # type: ignore[attr-defined]
        return (labels.detach().double() + 0.0).view(torch.int64)  # adding turns -0 into 0
    # Neither TorchScript nor ONNX can read a float's bits, so each label gets its rank among the distinct ones.
    ordered, order = labels.detach().sort()
    is_new = ordered != torch.cat([ordered[:1], ordered])[:-1]
    return order.scatter(0, order, is_new.long().cumsum(0))


def with_batch_column(boxes: list[torch.Tensor], like: torch.Tensor, columns: int) -> torch.Tensor:
    if not boxes:
        return like.new_empty((0, 1 + columns))
    corners = torch.cat(boxes)
    # At least float32, since bfloat16 cannot count images past 256.
    images = [own.new_full((own.shape[0], 1), image, dtype=torch.float32) for image, own in enumerate(boxes)]
    return torch.cat([torch.cat(images), corners], 1)
