"""The lower of the two modes. It sees every operator, autograd's too, and makes the results of posing tensors pose."""

from typing import Any

import torch
from torch._C import DispatchKey
from torch._ops import HigherOrderOperator
from torch.utils._python_dispatch import TorchDispatchMode

from jitops._emulate import devices, generators, marks, transfer
from jitops._emulate.context import context, entered

# The dispatch keys at which extensions have registered kernels from Python, by "namespace::name.overload".
python_kernels: dict[str, set[str]] = {}

_BACKEND_KEYS = frozenset({"CPU", "CompositeExplicitAutograd", "CompositeExplicitAutogradNonFunctional"})


class Operators(TorchDispatchMode):
    supports_higher_order_operators = True

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Otherwise torch imports its compiler, which takes seconds, in order to turn it off."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        keywords = dict(kwargs or {})
        tensors = marks.tensors_in(*args, *keywords.values())
        gpu = marks.first_gpu(tensors)
        if isinstance(func, HigherOrderOperator):
            return self._run_higher_order(func, gpu, args, keywords)
        if keys := python_kernels.get(func._name):
            # Such a kernel runs with the modes on, so it places its results itself.
            if gpu != marks.CPU and "CUDA" in keys:
                with torch._C.DisableTorchFunction():
                    return func._op_dk(DispatchKey.CUDA, *args, **keywords)
            if gpu != marks.CPU and keys & _BACKEND_KEYS == {"CPU"}:
                raise NotImplementedError(f"Could not run '{func._name}' with arguments from the 'CUDA' backend.")
            if keys & _BACKEND_KEYS:
                gpu = marks.CPU
        elif (wanted := devices.gpu_named(keywords.get("device"))) not in (None, marks.CPU):
            gpu, keywords["device"] = wanted or 0, devices.HOST
        elif not tensors:
            gpu = transfer.gpu_of_node(torch._C._current_autograd_node()) if context.gpu is None else context.gpu

        with entered(None, is_unmasked=True), torch._C.DisableTorchFunction():
            if gpu == marks.CPU:
                return func(*args, **keywords)
            with generators.drawing_on(gpu, func):
                result = func(*args, **keywords)
        _pose_new_memory(result, tensors, gpu)
        return result

    def _run_higher_order(self, operator: Any, gpu: int, args: Any, keywords: dict[str, Any]) -> Any:
        """One that calls other operators, such as the wrapper that opcheck puts around one that writes to its input."""
        if gpu == marks.CPU:
            return operator(*args, **keywords)
        # The operators inside must meet this mode again, and the outer one must not.
        with self:
            return operator.dispatch(DispatchKey.CPU, *args, **keywords)


def _pose_new_memory(result: Any, inputs: list[torch.Tensor], gpu: int) -> None:
    """A view, or a tensor changed in place, stays where it is."""
    outputs = marks.tensors_in(*result) if isinstance(result, tuple) else marks.tensors_in(result)
    old = [marks.storage_of(each) for each in inputs]
    for storage in map(marks.storage_of, outputs):
        if marks.gpu_of_storage(storage) == marks.CPU and not any(storage is each for each in old):
            marks.pose_storage(storage, gpu)
