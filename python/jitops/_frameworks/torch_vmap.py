"""An operator under torch.vmap, and under the older vmap of batched gradients: it is called once for each sample."""

from typing import Any

import torch
from torch._C import _functorch
from torch._functorch.pyfunctorch import retrieve_current_functorch_interpreter
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from jitops._frameworks import Operator

_LEGACY_LEVELS = 64


class _Samples:
    def __init__(self, stacked: torch.Tensor) -> None:
        self.stacked = stacked


def call_batched(operator: Operator, op: Any, arguments: tuple[Any, ...]) -> Any:
    interpreter = retrieve_current_functorch_interpreter()
    level = interpreter.level()

    def unwrap(tensor: torch.Tensor) -> Any:
        inner, dimension = _functorch._unwrap_batched(tensor, level)
        return inner if dimension is None else _Samples(inner.movedim(dimension, 0))

    with torch._C._ExcludeDispatchKeyGuard(torch._C.DispatchKeySet(torch._C.DispatchKey.FuncTorchBatched)):
        unwrapped = tree_map_only(torch.Tensor, unwrap, arguments)
        if not any(isinstance(each, _Samples) for each in tree_leaves(unwrapped)):
            return op(*arguments)
        results = _for_each_sample(operator, op, unwrapped)
    return tree_map(lambda stacked: _functorch._add_batch_dim(stacked, 0, level), results)


def call_legacy_batched(operator: Operator, op: Any, arguments: tuple[Any, ...]) -> Any:
    # The level is read from the tensors, since autograd's threads do not inherit it. An absent level gives no samples.
    def samples_at(level: int, tensor: torch.Tensor) -> Any:
        stacked = torch._remove_batch_dim(tensor, level, 0, 0)
        return _Samples(stacked) if len(stacked) > 0 else tensor

    for level in range(1, _LEGACY_LEVELS):
        unwrapped = tree_map_only(torch.Tensor, lambda tensor: samples_at(level, tensor), arguments)  # noqa: B023
        if any(isinstance(each, _Samples) for each in tree_leaves(unwrapped)):
            results = _for_each_sample(operator, op, unwrapped)
            return tree_map(lambda stacked: torch._add_batch_dim(stacked, 0, level), results)  # noqa: B023
    raise ValueError(f"{operator.name}: a batch of gradients must not be empty")


def _for_each_sample(operator: Operator, op: Any, arguments: Any) -> Any:
    if any(output["shrinks"] for output in operator.native.description["outputs"]):
        raise NotImplementedError(
            f"{operator.name}: vmap cannot stack results whose length depends on the data; nms_padded's does not"
        )
    count = next(each.stacked.shape[0] for each in tree_leaves(arguments) if isinstance(each, _Samples))
    if count == 0:  # a sample of zeros tells the results' shapes
        zeros = tree_map_only(_Samples, lambda each: each.stacked.sum(0, dtype=each.stacked.dtype), arguments)
        return tree_map(lambda result: result[None][:0], op(*zeros))
    # One unbind has one backward pass, where each index would fill a gradient as large as the whole batch.
    rows = {each: iter(each.stacked.unbind()) for each in tree_leaves(arguments) if isinstance(each, _Samples)}
    results = [op(*tree_map_only(_Samples, lambda each: next(rows[each]), arguments)) for _ in range(count)]
    return tree_map(lambda *samples: torch.stack(samples), *results)
